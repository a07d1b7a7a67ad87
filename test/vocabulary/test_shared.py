import resource
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vfss_ros.errors import VfssError
from vfss_ros.vocabulary.registry import Tag
from vfss_ros.vocabulary.shared import SharedVocabulary
from vfss_ros.vocabulary.store import (
    Corrections,
    change_corrections,
    load_corrections,
    load_vocabulary,
)


def see(shared, *names):
    seen = shared.observe([*map(Tag, names)], 0.0, forget_after=9, dropped=())
    return {known.name: known.id for known in seen.active}


def stored(file):
    return {known.name: known.id for known in load_vocabulary(file).classes}


@contextmanager
def full_disk():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_an_id_that_cannot_be_stored_is_not_used(tmp_path):
    see(SharedVocabulary(file := tmp_path / "ids.json"), "floor", "wall")
    restarted = SharedVocabulary(file)
    with full_disk():
        active = see(restarted, "cat", "wall")
        with pytest.raises(VfssError, match="File too large"):
            restarted.register(["dog"], 0.0)
    assert (active, stored(file)) == ({"wall": 2}, {"floor": 1, "wall": 2})
    assert str(file) in restarted.storage_error
    assert see(restarted, "cup") == {"wall": 2, "cup": 3}
    assert (stored(file)["cup"], restarted.storage_error) == (3, "")


def test_writers_of_one_file_agree_on_every_id_and_lose_none(tmp_path):
    file = tmp_path / "ids.json"
    nodes = [SharedVocabulary(file) for _ in range(2)]

    def work(number):
        change_corrections(file, Corrections(), Corrections(pins=(f"pin {number}",)))
        return see(nodes[number % 2], f"thing {number}")

    with ThreadPoolExecutor(4) as threads:
        used = list(threads.map(work, range(24)))
    assert all(ids.items() <= stored(file).items() for ids in used)
    assert len(stored(file)) == len(load_corrections(file).pins) == 24


def test_a_save_beside_new_ids_loses_none(tmp_path):
    shared = SharedVocabulary(file := tmp_path / "ids.json")
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda n: see(shared, str(n)) if n % 2 else shared.save(file), range(40)))
    assert len(stored(file)) == 20


EDITS = st.tuples(st.sampled_from(["pins", "blocks"]), st.sampled_from("abc"), st.booleans())


@given(st.lists(EDITS, max_size=6))
def test_corrections_are_the_same_after_a_restart(tmp_path_factory, edits):
    file, now = tmp_path_factory.mktemp("ids") / "ids.json", Corrections()
    for kind, name, remove in edits:
        before, edit = now, Corrections(**{kind: (name,)})
        now = now.minus(edit) if remove else now.plus(edit)
        change_corrections(file, before, now)
    assert load_corrections(file) == now


def test_pins_from_the_launch_are_not_stored(tmp_path):
    launched = Corrections(pins=("anvil",))
    change_corrections(file := tmp_path / "ids.json", launched, Corrections(("anvil", "cup")))
    assert load_corrections(file) == Corrections(pins=("cup",))
