"""A database for the tagger `cased`: a user's captions and terms, each with a vector."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from textwrap import wrap

import numpy as np

from vfss_ros.engines.engine import Engine
from vfss_ros.errors import VfssError
from vfss_ros.files import read_text
from vfss_ros.lexicon.embedding import embed, run_text_tower
from vfss_ros.lexicon.nouns import FUNCTION_WORDS, WORD
from vfss_ros.lexicon.vectors import Vectors
from vfss_ros.model_store.sources import SIGLIP
from vfss_ros.profiles import DIMENSIONS
from vfss_ros.vocabulary.spelling import lower_case, visible

FORMAT = f"vfss database 1, {SIGLIP.repository}@{SIGLIP.commit}"
MAX_FILE_BYTES = 16 * 2**20
MAX_TEXTS = 100_000
MAX_TEXT_LENGTH = 200
"""Characters. The text tower reads 64 tokens, so a longer sentence is taken in pieces."""

_MAX_STORED_BYTES = MAX_TEXTS * (2 * DIMENSIONS + 4 * MAX_TEXT_LENGTH) + 2**20
_TERM = re.compile(rf"{WORD}(?: {WORD}){{0,2}}")
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)]) ")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1b\x7f]")


@dataclass(frozen=True)
class Database:
    """Texts, and a unit vector for each."""

    texts: Sequence[str]
    vectors: Vectors

    @classmethod
    def build(cls, texts: Sequence[str], engine: Engine) -> "Database":
        """Embed terms as names are embedded, and captions as they stand."""
        terms, captions = [t for t in texts if is_term(t)], [t for t in texts if not is_term(t)]
        vectors = embed(terms, engine), run_text_tower(captions, engine, "{}")
        return cls([*terms, *captions], np.concatenate(vectors))

    @classmethod
    def load(cls, path: Path) -> "Database":
        """Read a file that `save` wrote. The archive's checksums show any damage."""
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
                if sum(member.file_size for member in stored.zip.infolist()) > _MAX_STORED_BYTES:
                    raise ValueError("too large")
                version, vectors = str(stored["vfss_format"]), stored["vectors"].astype(np.float32)
                texts = stored["texts"].tobytes().decode().split("\n")
        except OSError as error:
            raise VfssError(f"cannot read the database {path}: {error.strerror}") from error
        except Exception as error:
            raise VfssError(f"{path} is damaged, or is not from `vfss database`") from error
        if version != FORMAT:
            raise VfssError(f"{path} is from another version: run `vfss database` again")
        if vectors.shape != (len(texts), DIMENSIONS) or not np.isfinite(vectors).all():
            raise VfssError(f"{path} is damaged: its vectors do not go with its texts")
        return cls(texts, vectors)

    def save(self, path: Path) -> None:
        """Write a NumPy archive, whatever the suffix of `path`."""
        texts = np.frombuffer("\n".join(self.texts).encode(), np.uint8)
        with path.open("wb") as file:
            np.savez(file, vfss_format=FORMAT, texts=texts, vectors=self.vectors.astype(np.float16))


def is_database(path: Path) -> bool:
    """Tell whether `path` is a database of any version, and so may be replaced by one."""
    if not (path.is_file() and zipfile.is_zipfile(path)):
        return False
    return (zipfile.Path(path) / "vfss_format.npy").exists()


def is_term(text: str) -> bool:
    """Tell a name such as `torque wrench`, which counts even if no dictionary has it."""
    if len(text) > MAX_TEXT_LENGTH or not _TERM.fullmatch(text):
        return False
    return text == lower_case(text) and FUNCTION_WORDS.isdisjoint(text.split())


def read_texts(paths: Sequence[Path]) -> list[str]:
    """Return the distinct terms and sentences of text files, in lower case."""
    texts: dict[str, None] = {}
    for path in paths:
        pieces = (piece for line in _read(path).splitlines() for piece in _pieces(line))
        empty = True
        for text in (piece for piece in pieces if any(map(str.isalpha, piece))):
            texts[text], empty = None, False
            if len(texts) > MAX_TEXTS:
                raise VfssError(f"{path} takes the database past {MAX_TEXTS:,} terms and sentences")
        if empty:
            raise VfssError(f"{path} holds no words")
    return list(texts)


def _read(path: Path) -> str:
    text = read_text(path, MAX_FILE_BYTES)
    if _CONTROL.search(text):
        raise VfssError(f"{path} is not plain text: it holds control characters")
    return lower_case(visible(text))


def _pieces(line: str) -> Iterator[str]:
    """Yield the terms of a line that is a list of them, or else its sentences."""
    line = _BULLET.sub("", line.strip())
    if line.startswith("#"):
        return
    cells = [" ".join(cell.split()).strip('" ') for cell in re.split(r"[,;\t]", line)]
    if all(is_term(cell) for cell in cells if cell):
        yield from cells
        return
    for sentence in re.split(r"(?<=[.!?]) ", " ".join(line.split())):
        yield from wrap(sentence, MAX_TEXT_LENGTH, break_on_hyphens=False)
