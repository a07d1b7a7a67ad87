"""A vocabulary in a file, so that ids mean the same after a restart and in old recordings."""

import json
import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from vfss_ros.errors import VfssError
from vfss_ros.runtime.files import atomic_path
from vfss_ros.vocabulary.names import stored_name
from vfss_ros.vocabulary.registry import MAX_ID, NamedClass, Vocabulary

MAX_BYTES = 128 << 20

_Stamp = Annotated[float, Field(ge=-(2**31), le=2**31 - 1)]


class _Row(BaseModel):
    id: int
    name: Annotated[str, AfterValidator(stored_name)]
    fine_name: Annotated[str, AfterValidator(lambda name: name and stored_name(name))] = ""
    score: float = Field(0.0, ge=0.0, le=1.001)
    first_seen: _Stamp = 0.0
    last_seen: _Stamp = 0.0


class _File(BaseModel):
    format: Literal["vfss vocabulary"]
    version: Literal[1]
    classes: list[_Row] = Field(max_length=MAX_ID, fail_fast=True)


def load_vocabulary(path: Path) -> Vocabulary:
    """Read what `save_vocabulary` wrote. No name in it is active."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise ValueError(f"there is no such file of at most {MAX_BYTES >> 20} MB")
        rows = _File.model_validate(json.loads(path.read_bytes())).classes
        if [row.id for row in rows] != list(range(1, len({row.name for row in rows}) + 1)):
            raise ValueError("its ids must run 1, 2, 3, ..., each with a name of its own")
    except (OSError, ValueError, RecursionError) as error:
        raise VfssError(f"cannot read the vocabulary {path}: {_cause(error)}") from None
    return Vocabulary(tuple(NamedClass(active=False, **dict(row)) for row in rows))


def save_vocabulary(vocabulary: Vocabulary, path: Path) -> None:
    """Write `path` whole or not at all. It replaces nothing but an earlier state of itself."""
    if path.exists():
        ours = vocabulary.classes
        for known in load_vocabulary(path).classes:
            if known.id > len(ours) or ours[known.id - 1].name != known.name:
                raise VfssError(
                    f"saving would lose what {path} says, that id {known.id} is {known.name!r}: "
                    "choose another file"
                )
    rows = [{key: getattr(known, key) for key in _Row.model_fields} for known in vocabulary.classes]
    content = {"format": "vfss vocabulary", "version": 1, "classes": rows}
    try:
        with atomic_path(path.resolve()) as partial, partial.open("w", encoding="utf-8") as file:
            json.dump(content, file, indent=1, ensure_ascii=False)
            file.flush()
            os.fsync(file.fileno())  # Robots are switched off at the battery.
    except OSError as error:
        raise VfssError(f"cannot write the vocabulary {path}: {error.strerror}") from None


def _cause(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc'])) or 'the file'}: {fault['msg']}"
