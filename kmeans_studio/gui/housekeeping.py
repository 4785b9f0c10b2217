"""The interpreter and the allocator, set up for a window that must stay responsive and small."""

import ctypes
import gc
import platform
import sys

from PySide6.QtCore import QObject, QTimer

_GLIBC_LIMITS = {-3: 4 * 2**20, -1: 16 * 2**20}  # M_MMAP_THRESHOLD and M_TRIM_THRESHOLD
_NEW_OBJECTS = 1000  # between collections


class Housekeeper(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        # A worker that runs Python keeps the GIL this long each time the GUI thread asks for it.
        sys.setswitchinterval(0.0002)
        # Or each thread's heap would keep every large picture that it has ever freed.
        if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
            for limit in _GLIBC_LIMITS.items():
                ctypes.CDLL(None).mallopt(*limit)
        # Left to itself, the collector may run on a worker and destroy Qt's objects there.
        gc.disable()
        self._modules = 0
        timer = QTimer(self, interval=200)  # this also lets Python see a Ctrl-C
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        if self._modules != len(sys.modules):
            self._modules = len(sys.modules)
            gc.freeze()  # what was imported lives for ever, and walking it would stall the window
        elif gc.get_count()[0] > _NEW_OBJECTS:
            gc.collect()
