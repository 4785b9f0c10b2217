"""Start-up: choose between the window and a command, importing only what that one needs."""

import gc
import os
import sys


def main() -> int:
    # Our own pool does the threading; idle BLAS threads would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing makes very many objects and frees none, so collecting often is wasted time.
    gc.set_threshold(200_000, 20, 100)
    from kmeans_studio.cli.parser import parse

    arguments = parse(sys.argv[1:])
    if arguments.command is None and arguments.add_to_menu:
        from kmeans_studio.cli.desktop import add_to_menu

        status = add_to_menu()
    elif arguments.command is None:
        from kmeans_studio.gui.app import run_window

        status = run_window(arguments.files)
    else:
        from kmeans_studio.cli.running import run_command

        status = run_command(arguments)
    gc.freeze()  # and so is collecting them on the way out
    return status


if __name__ == "__main__":
    sys.exit(main())
