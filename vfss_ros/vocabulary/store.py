"""A vocabulary in a file, so that ids mean the same after a restart and in old recordings.

The file also keeps an operator's pins and blocks. Any thread or process may write it.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from vfss_ros.errors import VfssError
from vfss_ros.files import atomic_path, locked_folder
from vfss_ros.vocabulary.registry import MAX_ID, NamedClass, Vocabulary
from vfss_ros.vocabulary.spelling import stored_name

MAX_BYTES = 128 << 20

_Stamp = Annotated[float, Field(ge=-(2**31), le=2**31 - 1)]
_Name = Annotated[str, AfterValidator(stored_name)]


class Corrections(NamedTuple):
    """The names that an operator has pinned and blocked."""

    pins: tuple[str, ...] = ()
    blocks: tuple[str, ...] = ()

    def plus(self, later: "Corrections") -> "Corrections":
        """Return both. A name that `later` has on one list leaves the other."""
        kept = self.minus(Corrections(pins=later.blocks, blocks=later.pins))
        pins, blocks = kept.pins + later.pins, kept.blocks + later.blocks
        return Corrections(tuple(dict.fromkeys(pins)), tuple(dict.fromkeys(blocks)))

    def minus(self, other: "Corrections") -> "Corrections":
        """Return each list without the names on the same list of `other`."""
        return Corrections(
            tuple(name for name in self.pins if name not in other.pins),
            tuple(name for name in self.blocks if name not in other.blocks),
        )


class _Row(BaseModel):
    id: int
    name: _Name
    fine_name: Annotated[str, AfterValidator(lambda name: name and stored_name(name))] = ""
    score: float = Field(0.0, ge=0.0, le=1.001)
    first_seen: _Stamp = 0.0
    last_seen: _Stamp = 0.0


class _File(BaseModel):
    format: Literal["vfss vocabulary"]
    version: Literal[1]
    classes: list[_Row] = Field(max_length=MAX_ID, fail_fast=True)
    pins: tuple[_Name, ...] = ()
    blocks: tuple[_Name, ...] = ()


def load_vocabulary(path: Path) -> Vocabulary:
    """Read what `save_vocabulary` wrote. No name in it is active."""
    return _read(path)[0]


def load_corrections(path: Path) -> Corrections:
    """Read the pins and blocks. A file that does not exist has none."""
    return _read_if_present(path)[1]


def save_vocabulary(vocabulary: Vocabulary, path: Path) -> None:
    """Write `path` whole or not at all. It replaces nothing but an earlier state of itself."""
    with _locked(path):
        (stored, corrections), ours = _read_if_present(path), vocabulary.classes
        for known in stored.classes:
            if known.id > len(ours) or ours[known.id - 1].name != known.name:
                raise VfssError(
                    f"saving would lose what {path} says, that id {known.id} is {known.name!r}: "
                    "choose another file"
                )
        _write(path, vocabulary, corrections)


def change_vocabulary(path: Path, change: Callable[[Vocabulary], Vocabulary]) -> Vocabulary:
    """Return `change` of the stored vocabulary, once its new ids are on disk."""
    with _locked(path):
        stored, corrections = _read_if_present(path)
        if len((changed := change(stored)).classes) > len(stored.classes):
            _write(path, changed, corrections)
        return changed


def change_corrections(path: Path, before: Corrections, after: Corrections) -> None:
    """Store what was added and removed between `before` and `after`, and nothing else of them."""
    if before != after:
        with _locked(path):
            vocabulary, stored = _read_if_present(path)
            if (changed := stored.minus(before.minus(after)).plus(after.minus(before))) != stored:
                _write(path, vocabulary, changed)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Keep other writers out. The lock is on the folder, since the file gets replaced."""
    try:
        path.resolve().parent.mkdir(parents=True, exist_ok=True)
        with locked_folder(path.resolve().parent) as folder:
            yield
            os.fsync(folder)  # Or a power cut could undo the replacement.
    except OSError as error:
        raise VfssError(f"cannot write the vocabulary {path}: {error.strerror}") from None


def _read_if_present(path: Path) -> tuple[Vocabulary, Corrections]:
    return _read(path) if path.exists() else (Vocabulary(), Corrections())


def _read(path: Path) -> tuple[Vocabulary, Corrections]:
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise ValueError(f"there is no such file of at most {MAX_BYTES >> 20} MB")
        file = _File.model_validate(json.loads(path.read_bytes()))
        rows = file.classes
        if [row.id for row in rows] != list(range(1, len({row.name for row in rows}) + 1)):
            raise ValueError("its ids must run 1, 2, 3, ..., each with a name of its own")
    except (OSError, ValueError, RecursionError) as error:
        raise VfssError(f"cannot read the vocabulary {path}: {_cause(error)}") from None
    classes = tuple(NamedClass(active=False, **dict(row)) for row in rows)
    return Vocabulary(classes), Corrections(file.pins, file.blocks)


def _write(path: Path, vocabulary: Vocabulary, corrections: Corrections) -> None:
    rows = [{key: getattr(known, key) for key in _Row.model_fields} for known in vocabulary.classes]
    content = {"format": "vfss vocabulary", "version": 1, **corrections._asdict(), "classes": rows}
    with atomic_path(path.resolve()) as partial, partial.open("w", encoding="utf-8") as file:
        json.dump(content, file, indent=1, ensure_ascii=False)
        file.flush()
        os.fsync(file.fileno())  # Robots are switched off at the battery.


def _cause(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc'])) or 'the file'}: {fault['msg']}"
