from pathlib import Path

import pytest

from vfss_ros.tagging.cased_database import Database


def test_a_database_is_written_and_later_replaced(vfss):
    for words in (["dog"], ["cat", "bird"]):
        Path("words.txt").write_text("\n".join(words))
        code, out, _ = vfss("database", "words.txt", "--out", "own.db")
        assert (code, out) == (0, f"Wrote {len(words)} terms and 0 captions to own.db\n")
        assert Database.load(Path("own.db")).texts == words


@pytest.mark.parametrize("out", ["words.txt", "link.txt", "notes.txt", "."])
def test_nothing_but_a_database_is_overwritten(vfss, out):
    for name in ("words.txt", "notes.txt"):
        Path(name).write_text("dog")
    Path("link.txt").symlink_to("words.txt")
    code, _, error = vfss("database", "words.txt", "--out", out)
    assert (code, "is not a database" in error) == (1, True)
    assert [path.read_text() for path in Path().iterdir()] == ["dog"] * 3
