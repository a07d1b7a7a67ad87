import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vfss_ros.errors import VfssError
from vfss_ros.vocabulary.registry import Tag, Vocabulary
from vfss_ros.vocabulary.store import load_vocabulary, save_vocabulary

VERSION_1 = """{"format": "vfss vocabulary", "version": 1, "classes": [
 {"id": 1, "name": "floor", "fine_name": "", "score": 0.9, "first_seen": 1.5, "last_seen": 9.0},
 {"id": 2, "name": "café", "fine_name": "bar", "score": 0.5, "first_seen": 2.0, "last_seen": 2.0}
]}
"""


def seen(*names):
    return Vocabulary().observe(map(Tag, names), 1.7e9, forget_after=0)


def meanings(vocabulary):
    return [(known.id, known.name) for known in vocabulary.classes]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_first_format_opens_however_an_editor_saved_it(tmp_path, encoding):
    (file := tmp_path / "ids.json").write_text(VERSION_1, encoding, newline="\r\n")
    loaded = load_vocabulary(file)
    assert meanings(loaded) == [(1, "floor"), (2, "café")]
    assert (loaded.classes[1].fine_name, loaded.classes[0].first_seen) == ("bar", 1.5)
    assert not loaded.active


@given(st.lists(st.text('ab"\\{é猫', min_size=1, max_size=5), unique=True), st.integers(0, 5))
def test_ids_mean_the_same_after_a_restart(tmp_path_factory, names, known):
    file = tmp_path_factory.mktemp("ids") / "ids.json"
    save_vocabulary(seen(*names[:known]), file)
    save_vocabulary(seen(*names), file)
    restarted = Vocabulary().merge(load_vocabulary(file))
    later = restarted.observe(map(Tag, ["new", *names[::-1]]), 0, forget_after=0)
    assert meanings(later) == meanings(seen(*names, "new"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (VERSION_1[:90], "Unterminated string"),
        ("", "Expecting value"),
        ("[" * 100_000, "recursion"),
        ("[]", "the file: "),
        (json.dumps({"classes": []}), "format: Field required"),
        (VERSION_1.replace('"version": 1', '"version": 2'), "version: "),
        (VERSION_1.replace('"id": 2', '"id": 3'), "must run 1, 2, 3"),
        (VERSION_1.replace("café", "Floor"), "a name of its own"),
        (VERSION_1.replace("café", "a\\u0000"), "classes.1.name"),
        (VERSION_1.replace("9.0", "NaN"), "classes.0.last_seen"),
    ],
    ids=range(10),
)
def test_a_damaged_file_is_refused_by_name_and_left_untouched(tmp_path, content, cause):
    (file := tmp_path / "ids.json").write_text(content)
    for attempt in (load_vocabulary, lambda path: save_vocabulary(seen("floor", "café"), path)):
        with pytest.raises(VfssError, match=f"{file}: .*{cause}"):
            attempt(file)
    assert [each.read_text() for each in tmp_path.iterdir()] == [content]


@pytest.mark.parametrize("names", [("floor",), ("floor", "wall", "café")])
def test_saving_never_loses_what_an_id_meant(tmp_path, names):
    (file := tmp_path / "ids.json").write_text(VERSION_1)
    with pytest.raises(VfssError, match="id 2 is 'café'"):
        save_vocabulary(seen(*names), file)
    assert file.read_text() == VERSION_1


def test_loading_never_changes_what_an_id_means():
    with pytest.raises(VfssError, match="id 2 already means 'wall'"):
        seen("floor", "wall").merge(seen("floor", "door"))
    assert meanings(seen("floor", "wall").merge(seen("floor"))) == [(1, "floor"), (2, "wall")]


def test_a_link_is_written_through(tmp_path):
    (link := tmp_path / "link.json").symlink_to(tmp_path / "real.json")
    save_vocabulary(seen("floor"), link)
    assert meanings(load_vocabulary(tmp_path / "real.json")) == [(1, "floor")]


def test_stored_names_that_differ_by_an_unseen_mark_keep_their_ids(tmp_path):
    rows = [{"id": 1, "name": "cat"}, {"id": 2, "name": "cat\u200b"}]
    path = tmp_path / "ids.json"
    path.write_text(json.dumps({"format": "vfss vocabulary", "version": 1, "classes": rows}))
    assert [known.name for known in load_vocabulary(path).classes] == ["cat", "cat\u200b"]
