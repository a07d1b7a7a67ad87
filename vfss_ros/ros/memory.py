"""glibc's allocator, set for a process that moves frames all day."""

import ctypes
import gc
from weakref import WeakSet

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8  # from malloc.h
_SET_THP_DISABLE = 41  # from linux/prctl.h

_libc = ctypes.CDLL(None)


def reuse_frame_buffers() -> None:
    """Keep malloc from handing each freed frame back to the kernel, only to fault it in again."""
    _libc.mallopt(_MMAP_MAX, 0)  # Its threshold stops at 32 MB, short of a 1920x1080 cloud.
    _libc.mallopt(_TRIM_THRESHOLD, 1 << 30)  # `MemoryTrimmer` trims instead.
    _libc.mallopt(_ARENA_MAX, 1)  # Or every thread would keep frames of its own.
    # The kernel would join the heap into huge pages, and so fill the holes that were trimmed.
    _libc.prctl(_SET_THP_DISABLE, *map(ctypes.c_ulong, (1, 0, 0, 0)))


class MemoryTrimmer:
    """Hands spare memory back to the system."""

    def __init__(self) -> None:
        self._retired: WeakSet[object] = WeakSet()

    def retire(self, holder: object) -> None:
        """See that `holder`, which has models in reference cycles, goes once nobody uses it.

        That may be later: rclpy's executor holds on to destroyed timers for a moment.
        """
        self._retired.add(holder)

    def trim(self) -> None:
        """Free what is retired, and what larger frames or unwanted outputs have left behind."""
        if self._retired:
            gc.collect()
        _libc.malloc_trim(0)
