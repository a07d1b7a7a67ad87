import gc
import subprocess
import sys
import weakref

from vfss_ros.ros.memory import MemoryTrimmer


class Cycle:
    def __init__(self):
        self.itself = self


def test_what_is_retired_goes_even_if_it_was_still_held_at_first(request):
    gc.disable()
    request.addfinalizer(gc.enable)
    trimmer, models = MemoryTrimmer(), Cycle()
    watched = weakref.ref(models)
    trimmer.retire(models)
    trimmer.trim()
    del models
    assert watched() is not None
    trimmer.trim()
    assert watched() is None


def test_a_large_buffer_is_reused_until_a_trim_gives_it_back():
    code = """
import resource
import numpy as np
import psutil
from vfss_ros.ros import memory
memory.reuse_frame_buffers()
faults, resident = [], psutil.Process().memory_info().rss
for _ in range(2):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    np.ones(100 << 20, np.uint8)
    faults.append(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
assert faults[1] < faults[0] / 100, faults
memory.MemoryTrimmer().trim()
assert psutil.Process().memory_info().rss - resident < 10 << 20
assert "THP_enabled:\\t0" in open("/proc/self/status").read()
"""
    subprocess.run([sys.executable, "-c", code], check=True)
