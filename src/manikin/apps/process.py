"""Settings of a whole process. The command makes them; the library leaves its host's alone."""

import atexit
import ctypes
import gc
import platform

_MALLOC = {-1: 2**31 - 1, -4: 0, -8: 1}  # M_TRIM_THRESHOLD, M_MMAP_MAX and M_ARENA_MAX of malloc.h


def tune() -> None:
    # Importing torch makes many objects that live to the end, and searching them for garbage is in vain.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    # glibc hands each large array back to the kernel, which must then clear fresh pages for the next.
    if platform.libc_ver()[0] == "glibc":
        for option, value in _MALLOC.items():
            ctypes.CDLL(None).mallopt(option, value)
