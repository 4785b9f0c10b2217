"""A desktop entry and icon for Linux, after the freedesktop.org specification."""

import re
import sys
from importlib.resources import files

import platformdirs

from kmeans_studio.errors import FileError
from kmeans_studio.formats.atomic import make_folder, write_bytes


def add_to_menu() -> int:
    if sys.platform in ("win32", "darwin"):
        print("--add-to-menu is for Linux desktops. Here, make a shortcut to kmeans-studio-gui.", file=sys.stderr)
        return 2
    resources, home = files("kmeans_studio.resources"), platformdirs.user_data_path()
    # The value is unescaped twice: once as a string, and once as a quoted argument.
    python = re.sub(r'["`$\\]', r"\\\g<0>", sys.executable).replace("\\", "\\\\").replace("%", "%%")
    entry = (resources / "kmeans-studio.desktop").read_text("utf-8")
    contents = {
        "applications/kmeans-studio.desktop": entry.replace("Exec=kmeans-studio", f'Exec="{python}" -m kmeans_studio'),
        "icons/hicolor/scalable/apps/kmeans-studio.svg": (resources / "icons" / "app.svg").read_text("utf-8"),
    }
    try:
        for name, text in contents.items():
            make_folder((home / name).parent)
            write_bytes(home / name, text.encode())
            print(f"Wrote {home / name}", file=sys.stderr)
    except FileError as error:
        print(error, file=sys.stderr)
        return 1
    return 0
