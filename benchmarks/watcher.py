"""Counts how often a square of the screen changes. It says when it is ready, and starts on a line of input."""

import sys
import time

from PySide6.QtGui import QGuiApplication

GRABS_A_SECOND = 200


def main(left, top, side, seconds):
    application = QGuiApplication([])
    screen = application.primaryScreen()
    last = screen.grabWindow(0, left, top, side, side).toImage()
    print("ready", flush=True)
    sys.stdin.readline()
    changes = 0
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        time.sleep(1 / GRABS_A_SECOND)
        grabbed = screen.grabWindow(0, left, top, side, side).toImage()
        changes += grabbed != last
        last = grabbed
    print(changes)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:4]), float(sys.argv[4]))
