import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vfss_ros.errors import VfssError
from vfss_ros.lexicon.embedding import run_text_tower
from vfss_ros.tagging import cased_database
from vfss_ros.tagging.cased_database import Database, is_term, read_texts
from vfss_ros.vocabulary.spelling import clean_name

TEXT = "# stores\n- Torque  Wrench \ncobot, café sign\n\nA dog runs. It is wet!\n1. cobot\n---\n"
TEXTS = ["torque wrench", "cobot", "café sign", "a dog runs.", "it is wet!"]
VECTORS = np.eye(len(TEXTS), 768, dtype=np.float32)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("database") / "own"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_terms_and_sentences_are_read_however_the_file_was_saved(path, encoding, newline):
    path.write_bytes(TEXT.replace("\n", newline).encode(encoding))
    assert read_texts([path, path]) == TEXTS


def test_a_long_sentence_is_taken_in_pieces_and_loses_no_word(path):
    words = [f"word{number}" for number in range(200)]
    path.write_text(" ".join(words))
    texts = read_texts([path])
    assert max(map(len, texts)) <= cased_database.MAX_TEXT_LENGTH
    assert " ".join(texts).split() == words


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" \n12\n", "holds no words"),
        ("café".encode("cp1252"), "save it as UTF-8"),
        (b"PK\x03\x04 words", "not plain text"),
        (b"dog\ncat\nbird\n", "past 2 terms"),
        (b"dog " * 9, "is over"),
    ],
)
def test_a_file_that_cannot_be_used_is_named(path, monkeypatch, content, message):
    monkeypatch.setattr(cased_database, "MAX_TEXTS", 2)
    monkeypatch.setattr(cased_database, "MAX_FILE_BYTES", 32)
    path.write_bytes(content)
    with pytest.raises(VfssError, match=f"own.*{message}"):
        read_texts([path])


@given(st.text(st.characters() | st.sampled_from("ab -"), max_size=8))
def test_any_term_is_a_clean_name(text):
    assert not is_term(text) or clean_name(text) == text


@settings(max_examples=50)
@given(st.integers(0, 8500), st.booleans())
def test_a_damaged_database_is_refused_or_reads_the_same(path, place, cut):
    Database(TEXTS, VECTORS).save(path)
    content = bytearray(path.read_bytes())
    content[place % len(content)] ^= 0x55
    path.write_bytes(content[:place] if cut else content)
    try:
        loaded = Database.load(path)
    except VfssError as error:
        assert str(path) in str(error)  # noqa: PT017
    else:
        assert loaded.texts == TEXTS
        assert np.array_equal(loaded.vectors, VECTORS)


def test_a_database_of_another_version_is_refused(path, monkeypatch):
    Database(TEXTS, VECTORS).save(path)
    assert Database.load(path).texts == TEXTS
    monkeypatch.setattr(cased_database, "FORMAT", "vfss database 2")
    with pytest.raises(VfssError, match="another version"):
        Database.load(path)


def test_pickled_texts_are_refused(path):
    texts = np.array(TEXTS, object)
    np.savez(
        content := io.BytesIO(), vfss_format=cased_database.FORMAT, texts=texts, vectors=VECTORS
    )
    path.write_bytes(content.getvalue())
    with pytest.raises(VfssError, match="not from `vfss database`") as caught:
        Database.load(path)
    assert "allow_pickle" in str(caught.value.__cause__)


def test_a_caption_is_embedded_without_the_template_of_names(engine):
    built = Database.build(["a photo of a cat.", "dog"], engine)
    assert built.texts == ["dog", "a photo of a cat."]
    assert (built.vectors * run_text_tower(["dog", "cat"], engine)).sum(1).min() > 0.998
