import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from kmeans_studio.errors import FileError
from kmeans_studio.formats.atomic import atomic_open, write_bytes

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


@pytest.fixture
def target(tmp_path):
    path = tmp_path / "out.png"
    path.write_bytes(b"old")
    return path


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_permissions_are_kept_from_the_first_byte(target, mode):
    target.chmod(mode)
    with atomic_open(target) as file:
        assert os.fstat(file.fileno()).st_mode & 0o777 == mode
        file.write(b"new")
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"new", mode)
    assert list(target.parent.iterdir()) == [target]


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(OSError(errno.ENOSPC, "No space left on device"), FileError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failure_leaves_the_old_file_and_nothing_else(target, fault, raised):
    with pytest.raises(raised) as caught, atomic_open(target) as file:
        file.write(b"half")
        raise fault
    if raised is FileError:
        assert str(caught.value) == f"Cannot write {target}: no space left on device."
    assert target.read_bytes() == b"old"
    assert list(target.parent.iterdir()) == [target]


def test_a_killed_writer_leaves_the_old_file(target):
    script = (
        "import sys\nfrom kmeans_studio.formats.atomic import atomic_open\n"
        "with atomic_open(sys.argv[1]) as file:\n"
        "    file.write(b'half'); file.flush(); print('writing', flush=True); sys.stdin.read()"
    )
    command, pipe = [sys.executable, "-c", script, target], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=Path(__file__).parents[2]) as writer:
        assert writer.stdout.readline().strip() == b"writing"
        writer.kill()
        writer.wait()
    assert target.read_bytes() == b"old"


@pytest.mark.parametrize("name", ["", "absent/out.png", "out.png/inner.png", "nul\0.png"])
def test_an_impossible_target_is_a_file_error(target, name):
    with pytest.raises(FileError, match="Cannot write"):
        write_bytes(target.parent / name, b"new")
    assert list(target.parent.iterdir()) == [target]


@posix
def test_a_link_is_written_through(target):
    link = target.with_name("link.png")
    link.symlink_to(target)
    write_bytes(link, b"new")
    assert link.is_symlink() and target.read_bytes() == b"new"


@posix
def test_a_pipe_is_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_bytes(pipe, b"new")
        assert reader.read() == b"new"
    assert pipe.is_fifo()
