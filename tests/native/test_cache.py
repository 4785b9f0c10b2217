"""The kernel cache and the warm-up, through real processes. They run a copy of `native` with one small kernel."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from numba.core.errors import NumbaError

from kmeans_studio.native.compiling import kernel
from kmeans_studio.native.folders import PACKAGE

REHEARSAL = """
from kmeans_studio.facts import FACTOR
from kmeans_studio.native.compiling import kernel

@kernel
def scaled(value):
    return FACTOR * value

def engine():
    return scaled(7)
"""

PROGRAM = """
import json, sys
from kmeans_studio.native import folders, warmup
needed_child = warmup.start_compiling(["engine"])
list(warmup.compiled(["engine"]))

from numba.core import event
from kmeans_studio.clustering.rehearsal import engine
with event.install_recorder("numba:compile") as compiling:
    answer = engine()
print(json.dumps([answer, needed_child, bool(compiling.buffer), str(folders.cache_folder())]))
"""

OPEN_THE_FOLDER = "from kmeans_studio.native import folders; print(folders.cache_folder(), flush=True)"


class Run(NamedTuple):
    answer: int
    needed_child: bool
    compiled_itself: bool
    folder: str

    @property
    def outcome(self):
        return self.answer, self.needed_child, self.compiled_itself


COMPILED_IN_A_CHILD = (21, True, False)
LOADED = (21, False, False)


class Install:
    def __init__(self, site, cache):
        self.site = site
        self.package = site / "kmeans_studio"
        self.environment = os.environ | {
            "PYTHONPATH": str(site),
            "PYTHONDONTWRITEBYTECODE": "1",
            "KMEANS_STUDIO_CACHE": str(cache),
        }
        (self.package / "native").mkdir(parents=True)
        (self.package / "clustering").mkdir()
        for source in [PACKAGE / "jobs.py", *(PACKAGE / "native").glob("*.py")]:
            shutil.copyfile(source, self.package / source.relative_to(PACKAGE))
        self.write("__init__.py", "__version__ = '1.0'")
        self.write("facts.py", "FACTOR = 3")
        self.write("clustering/__init__.py", "")
        self.write("clustering/rehearsal.py", REHEARSAL)

    def write(self, name, source):
        (self.package / name).write_text(source)

    def start(self, code, **variables):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        environment = self.environment | variables
        return subprocess.Popen([sys.executable, "-c", code], cwd=self.site.parent, env=environment, **pipes)

    def output(self, code, **variables):
        process = self.start(code, **variables)
        output, _ = process.communicate()
        assert process.returncode == 0
        return output.strip()

    def run(self, before="", **variables):
        return Run(*json.loads(self.output(before + PROGRAM, **variables)))

    def folder(self, **variables):
        return Path(self.output(OPEN_THE_FOLDER, **variables))


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path / "site", tmp_path / "cache")


def test_a_kernel_compiles_once_in_a_child_and_again_when_its_constant_changes(install):
    assert install.run().outcome == COMPILED_IN_A_CHILD
    assert install.run().outcome == LOADED
    install.write("facts.py", "FACTOR = 5")
    assert install.run().outcome == (35, True, False)


def test_damaged_files_are_made_again(install):
    folder = Path(install.run().folder)
    (entry,) = folder.glob("*scaled*")
    whole = entry.read_bytes()
    middle = len(whole) // 2
    for damaged in (b"", whole[:middle], whole[:middle] + bytes(1024) + whole[middle + 1024 :]):
        entry.write_bytes(damaged)
        assert install.run().outcome == COMPILED_IN_A_CHILD

    # A library's user has no warm-up to find the damage first.
    for file in folder.iterdir():
        content = file.read_bytes()
        file.write_bytes(content[:100] + bytes(1024) + content[1124:])
    assert install.output("from kmeans_studio.clustering.rehearsal import engine; print(engine())") == "21"
    assert install.run().outcome == COMPILED_IN_A_CHILD
    assert install.run().outcome == LOADED


def test_a_cache_that_cannot_be_made_only_costs_time(install, tmp_path):
    (tmp_path / "cache").write_text("a file of the user's")
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    assert install.run(TMPDIR=str(temporary)).outcome == COMPILED_IN_A_CHILD
    assert (tmp_path / "cache").read_text() == "a file of the user's"
    assert not list(temporary.iterdir())


def test_a_cache_that_takes_only_some_files_only_costs_time(install):
    folder = Path(install.run().folder)
    (entry,) = folder.glob("*scaled*")
    entry.unlink()
    (entry / "in the way").mkdir(parents=True)
    before = set(folder.iterdir())
    assert install.run().outcome == COMPILED_IN_A_CHILD
    assert set(folder.iterdir()) == before


@pytest.mark.skipif(os.name == "nt", reason="Windows has no limit on the size of a process's files")
def test_the_job_runs_when_every_disk_fills_part_way(install):
    run = install.run(before="import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))")
    assert run.answer == 21
    assert {file.name for file in Path(run.folder).iterdir()} == {"label.json", "engine.compiled"}
    assert install.run().outcome == COMPILED_IN_A_CHILD


def test_a_relative_cache_is_in_the_working_folder_and_not_in_the_install(install, tmp_path):
    before = set(install.site.rglob("*"))
    run = install.run(KMEANS_STUDIO_CACHE="near")
    assert run.outcome == COMPILED_IN_A_CHILD
    assert Path(run.folder).parent.samefile(tmp_path / "near")
    assert set(install.site.rglob("*")) == before


def test_another_processor_has_its_own_folder_and_both_are_kept(install):
    usual = install.run()
    plain = install.run(NUMBA_CPU_NAME="generic")
    assert plain.outcome == COMPILED_IN_A_CHILD
    assert plain.folder != usual.folder
    assert install.run().outcome == LOADED


@pytest.mark.parametrize(
    "change",
    [
        "import sys; sys.version += '+'",
        "from llvmlite import binding; binding.get_host_cpu_name = lambda: 'other'",
        "import os; os.environ['NUMBA_CPU_FEATURES'] = '+neon'",
    ],
)
def test_another_python_or_processor_has_its_own_folder(change, install):
    assert Path(install.output(f"{change}\n{OPEN_THE_FOLDER}")) != install.folder()


@pytest.mark.parametrize("library", ["numba", "llvmlite", "numpy"])
def test_an_upgrade_clears_the_old_folder_away(library, install):
    old = install.folder()
    (old / "any.compiled").write_bytes(b"code")
    (install.site / f"{library}-99.dist-info").mkdir()
    (install.site / f"{library}-99.dist-info" / "METADATA").write_text(f"Name: {library}\nVersion: 99\n")
    new = install.folder()
    assert list(old.parent.iterdir()) == [new] != [old]


def test_a_folder_is_kept_for_as_long_as_a_process_uses_it(install):
    with install.start(OPEN_THE_FOLDER + "; input()") as running:
        old = Path(running.stdout.readline().strip())
        (old / "any.compiled").write_bytes(b"code")
        install.write("__init__.py", "__version__ = '2.0'")
        install.folder()
        assert (old / "any.compiled").exists()
        running.communicate("\n")
    install.folder()
    assert not old.exists()


def test_the_folder_of_another_install_is_kept_until_that_is_long_gone(install, tmp_path):
    other = Install(tmp_path / "other", tmp_path / "cache")
    other.write("__init__.py", "__version__ = '0.9'")
    theirs = other.folder()
    os.utime(theirs, (10**9, 10**9))
    install.folder()
    assert theirs.exists()

    shutil.rmtree(other.site)
    os.utime(theirs)
    install.folder()
    assert theirs.exists()

    os.utime(theirs, (10**9, 10**9))
    install.folder()
    assert not theirs.exists()


def test_only_our_own_files_are_cleared_away(install, tmp_path):
    def first_release(name, package):
        source = hashlib.sha1(os.fsencode(package.resolve() / "clustering")).hexdigest()
        return [f"{name}/engine", f"{name}/clustering_{source}/tiles.fill-1.py311.nbi"]

    old = install.folder()
    ours = first_release("0123abcd", install.package)
    not_ours = [
        "notes.txt",
        f"{old.name}/notes.txt",
        "kernels-of-corn/recipe.compiled",
        "kernels-labelled/label.json",
        *first_release("4567abcd", tmp_path / "another install"),
    ]
    for name in ours + not_ours:
        (old.parent / name).parent.mkdir(parents=True, exist_ok=True)
        (old.parent / name).write_text("{}")
    install.write("__init__.py", "__version__ = '2.0'")
    new = install.folder()

    left = {file.relative_to(old.parent).as_posix() for file in old.parent.rglob("*") if file.is_file()}
    assert left == {*not_ours, f"{new.name}/label.json"}
    assert not (old.parent / "0123abcd").exists()


def test_a_kernel_cannot_allocate():
    """`_nrt` is a private option of Numba's, and loading from the cache counts on it."""

    @kernel
    def allocating():
        return np.zeros(3)

    with pytest.raises(NumbaError, match="Only accept returning of array passed"):
        allocating()
