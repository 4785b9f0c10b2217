"""Set up K-Means Studio in .venv, with nothing but Python, and then use it.

python3 bootstrap.py run [FILE ...]    open the window
python3 bootstrap.py test [ARG ...]    run the tests; the arguments go to pytest
python3 bootstrap.py lint              run ruff, mypy and the import contracts

KMEANS_STUDIO_VENV names another folder than .venv, such as one for a second version of Python.
"""

import ctypes
import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = Path(os.environ.get("KMEANS_STUDIO_VENV") or ROOT / ".venv").absolute()
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
EXTRAS = {"run": "", "test": "[test]", "lint": "[dev]"}
LINTERS = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]]

# What Qt's wheels expect of a Linux system, and the Debian or Ubuntu package of each.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
}


def is_present(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_system_packages() -> None:
    missing = {library: package for library, package in QT_LIBRARIES.items() if not is_present(library)}
    if not any(Path("/usr/share/fonts").rglob("*.[ot]tf")):
        missing["a font"] = "fonts-dejavu-core"
    if importlib.util.find_spec("ensurepip") is None:
        missing["Python's venv module"] = f"python3.{sys.version_info.minor}-venv"
    if not missing:
        return
    apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
    if not all(map(shutil.which, apt)):
        print(f"These may be needed, from your system's packages: {', '.join(missing)}.", file=sys.stderr)
        return
    print(f"Installing what Qt needs: {' '.join(missing.values())}", file=sys.stderr)
    subprocess.run([*apt, "update", "-qq"], check=False)  # one stale source should not stop the install
    patience = ["-o", "DPkg::Lock::Timeout=300"]  # the system may be installing its own updates
    subprocess.run([*apt, *patience, "install", "-y", "-qq", "--no-install-recommends", *missing.values()], check=True)


def make_environment() -> None:
    if all(shutil.which(program, path=PROGRAMS) for program in ("python", "pip")):
        return
    # One whose making was cut short, or whose Python has since been removed, is of no use to anyone.
    is_broken = (ENVIRONMENT / "pyvenv.cfg").exists() and not shutil.which("python", path=PROGRAMS)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt", clear=is_broken)


def install_project(task: str) -> None:
    """Install what the task needs, unless a stamp says that it was installed from this clone as it now is."""
    state = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()[:16]
    stamp = ENVIRONMENT / f"installed-{state}-{task}"
    if stamp.exists():
        return
    for other in ENVIRONMENT.glob("installed-*"):
        if state not in other.name:
            other.unlink()
    print(f"Installing K-Means Studio in {ENVIRONMENT}. This happens once.", file=sys.stderr)
    pip = [str(PROGRAMS / "python"), "-m", "pip", "--disable-pip-version-check"]
    # An older wheel is better than a newer release that needs a compiler.
    options = ["--quiet", "--prefer-binary", "--editable"]
    subprocess.run([*pip, "install", *options, f".{EXTRAS[task]}"], cwd=ROOT, check=True)
    if subprocess.call([*pip, "install", *options, ".[heic]"], cwd=ROOT) != 0:
        print("Carrying on without the HEIC decoder, which is optional.", file=sys.stderr)
    stamp.touch()


def main(task: str = "", *arguments: str) -> int:
    if task not in EXTRAS:
        print(__doc__, file=sys.stderr)
        return 2
    if sys.platform == "linux":
        install_system_packages()
    make_environment()
    install_project(task)
    if task == "run":
        return subprocess.call([PROGRAMS / "python", "-m", "kmeans_studio", *arguments])
    if task == "test":
        return subprocess.call([PROGRAMS / "python", "-m", "pytest", *arguments], cwd=ROOT)
    statuses = [subprocess.call([PROGRAMS / name, *words], cwd=ROOT) for name, *words in LINTERS]
    return 1 if any(statuses) else 0


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 - this script runs before anything has checked
        sys.exit("K-Means Studio needs Python 3.11 or later.")
    try:
        sys.exit(main(*sys.argv[1:]))
    except subprocess.CalledProcessError as error:
        sys.exit(f"The set-up stopped, because this failed: {' '.join(error.cmd)}")
