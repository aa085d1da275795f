"""Having glibc reuse large arrays. By default it hands each back to the system, which costs a tenth of a run."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_KEPT_FREE_BYTES = 128 << 20
_LARGEST_REUSED_BYTES = 32 << 20


def reuse_large_arrays() -> None:
    """It holds for the whole process and can't be undone, so only our own programs call it."""
    if platform.libc_ver()[0] == "glibc":
        glibc = ctypes.CDLL(None)
        glibc.mallopt(_M_TRIM_THRESHOLD, _KEPT_FREE_BYTES)
        glibc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED_BYTES)
