"""Files that list a dataset's classes in the order of their label values."""

import json
import re
from pathlib import Path

from vfss_ros.errors import VfssError
from vfss_ros.files import read_text
from vfss_ros.vocabulary.spelling import clean_name

NUMBERED = re.compile(r"\s*(\d+)\s*(?::|\t(?:.*\t)?)\s*(\S.*)")


def read_lines(path: Path) -> list[str]:
    """Return the lines of a UTF-8 or UTF-16 text file, or the entries of a JSON list."""
    text = read_text(path)
    if path.suffix.lower() != ".json":
        return text.strip().splitlines()
    try:
        entries = json.loads(text)
    except json.JSONDecodeError as error:
        raise VfssError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(entries, list) or not all(isinstance(entry, str) for entry in entries):
        raise VfssError(f"{path}: expected a list of names")
    return entries


def read_class_names(path: Path) -> tuple[str, ...]:
    """Return one name a line, from `name`, `7: name` or ADE20K's table. `a, b` gives `a`."""
    names, offsets = [], set()
    for number, line in enumerate(read_lines(path), start=1):
        if numbered := NUMBERED.fullmatch(line):
            offsets.add(int(numbered[1]) - number)
        try:
            if len(offsets) > 1:
                raise VfssError("the numbers must count up in steps of one")
            names.append(clean_name((numbered[2] if numbered else line).split(",")[0]))
        except VfssError as error:
            raise VfssError(f"{path}, entry {number}: {error}") from None
    if not names:
        raise VfssError(f"{path}: holds no names")
    return tuple(names)
