import gc
import weakref

from vfss_ros.ros.memory import Sweeper


class Cycle:
    def __init__(self):
        self.itself = self


def test_what_is_retired_goes_even_if_it_was_still_held_at_first(request):
    gc.disable()
    request.addfinalizer(gc.enable)
    sweeper, models = Sweeper(), Cycle()
    watched = weakref.ref(models)
    sweeper.retire(models)
    sweeper.sweep()
    del models
    assert watched() is not None
    sweeper.sweep()
    assert watched() is None
