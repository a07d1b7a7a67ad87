"""glibc's allocator, set for a process that moves frames all day."""

import ctypes
import gc

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # from malloc.h

_libc = ctypes.CDLL(None)


def reuse_frame_buffers() -> None:
    """Keep malloc from handing each freed frame back to the kernel, only to fault it in again."""
    _libc.mallopt(_MMAP_THRESHOLD, 32 << 20)
    _libc.mallopt(_TRIM_THRESHOLD, 64 << 20)
    _libc.mallopt(_ARENA_MAX, 1)  # Or every thread would keep frames of its own.


def return_spare_memory() -> None:
    """Hand back what larger frames, or outputs that nobody wants any more, have left behind."""
    _libc.malloc_trim(0)


def release_models() -> None:
    """Free networks that are no longer used, which reference cycles would keep."""
    gc.collect()
    return_spare_memory()
