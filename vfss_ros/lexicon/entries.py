"""Read lexicon files: the names that can be found, and the everyday name that each belongs to."""

import csv
import difflib
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path

from vfss_ros.errors import VfssError
from vfss_ros.files import PACKAGE_DATA, read_text
from vfss_ros.vocabulary.spelling import clean_name, visible

DEFAULT_LEXICON = PACKAGE_DATA / "lexicon.csv"
MAX_FILE_BYTES = 16 * 2**20
RELATIONS = ("synonym", "kind", "part")
RANKS = ("1", "2", "3")
GROUPS = (
    *("animal", "appliance", "clothing", "container", "electronics", "food", "furniture", "ground"),
    *("hazard", "other", "overhead", "person", "plant", "sign", "sky", "structure", "terrain"),
    *("textile", "tool", "vehicle", "water"),
)
DEFAULT_GROUP = "other"
DEFAULT_RANK = 2

_COMMENT = re.compile(r'^\s*("?#|sep=).*|\s#\s[^"]*$')  # Excel writes `sep=;` above the header.
_REMARKS = re.compile(r"(note|comment|remark|description)s?")  # Columns for people, not for us.
_QUOTED = re.compile(r'"[^"]*"')
_SEPARATOR = re.compile(r"[,;\t]")


@dataclass(frozen=True)
class Entry:
    """A name such as `husky`, the everyday name it is reported under, and the text to embed.

    The defaults stand for the empty cells of a file. `read_lexicon` fills them all in, except that
    an everyday name, which is its own parent, has no relation.
    """

    name: str
    parent: str = ""
    relation: str = ""
    group: str = ""
    rank: int = 0
    prompt: str = ""


COLUMNS = tuple(field.name for field in fields(Entry))


@functools.cache
def built_in_entries() -> tuple[Entry, ...]:
    """Return the shipped lexicon."""
    return read_lexicon(DEFAULT_LEXICON)


def read_lexicon(*paths: Path) -> tuple[Entry, ...]:
    """Merge the files in order. A later row replaces an earlier one of the same name."""
    entries: dict[str, Entry] = {}
    places: dict[str, str] = {}
    for path in paths:
        for place, entry in _read_rows(path):
            entries[entry.name] = entry
            places.pop(entry.name, None)
            places[entry.name] = place
    if not entries:
        raise VfssError(f"no names found in {', '.join(map(str, paths)) or 'an empty list'}")
    for entry in list(entries.values()):
        if entry.parent:
            entries.setdefault(entry.parent, Entry(entry.parent))
    roots = _find_roots(entries, places)
    return tuple(_filled(entry, entries[roots[name]]) for name, entry in entries.items())


def _find_roots(entries: dict[str, Entry], places: dict[str, str]) -> dict[str, str]:
    """Follow each name's parents up to an everyday name. `places` is in the order of reading."""
    roots = {name: name for name, entry in entries.items() if entry.parent in ("", name)}
    for start in reversed(places):
        name = start
        chain: dict[str, None] = {}
        while name not in roots:
            if name in chain:
                raise VfssError(
                    f"{places[name]}: {name!r} is its own ancestor, through "
                    f"{entries[name].parent!r}; give one of them a row with no parent"
                )
            chain[name] = None
            name = entries[name].parent
        roots.update(dict.fromkeys(chain, roots[name]))
    return roots


def _filled(entry: Entry, root: Entry) -> Entry:
    return replace(
        entry,
        parent=root.name,
        relation="" if entry is root else entry.relation or "kind",
        group=root.group or DEFAULT_GROUP,
        rank=root.rank or DEFAULT_RANK,
        prompt=entry.prompt or entry.name,
    )


def _read_rows(path: Path) -> Iterator[tuple[str, Entry]]:
    """Yield each row as written, with its file and line."""
    columns: list[str] = []
    separator = ""  # A header fixes it. Without one, each line has its own.
    for number, raw in enumerate(read_text(path, MAX_FILE_BYTES).splitlines(), start=1):
        place = f"{path}, line {number}"
        try:
            line = _COMMENT.sub("", visible(raw))
            cells = _cells(line if separator else line.strip(), separator)
            if not any(cells):
                continue
            if not _is_header(cells):
                columns = columns or ["name", "parent"]
                yield place, _entry(columns, cells)
            elif not columns:
                columns, separator = _checked_header(cells), _separator(line)
            elif cells != columns or not separator:
                raise VfssError("the header must come first; start the lines above it with #")
        except csv.Error as error:
            raise VfssError(f"{place}: cannot split the line into cells: {error}") from error
        except VfssError as error:
            raise VfssError(f"{place}: {error}") from error


def _separator(line: str) -> str:
    found = _SEPARATOR.search(_QUOTED.sub("", line))
    return found[0] if found else ","


def _cells(line: str, separator: str) -> list[str]:
    """Split a line into lower-case cells, without the empty ones at its end."""
    if line.count('"') % 2:
        raise VfssError("a quotation mark is not closed")
    row = next(csv.reader([line], delimiter=separator or _separator(line), skipinitialspace=True))
    cells = [cell.strip().lower() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_header(cells: list[str]) -> bool:
    return "name" in cells or len(set(cells) & set(COLUMNS)) > 1


def _checked_header(cells: list[str]) -> list[str]:
    for cell in filter(None, cells):
        if cell not in COLUMNS and not _REMARKS.fullmatch(cell):
            known = ", ".join(COLUMNS)
            raise VfssError(f"unknown column {cell[:40]!r}; the columns are {known} and notes")
        if cells.count(cell) > 1:
            raise VfssError(f"the column {cell!r} appears twice")
    if "name" not in cells:
        raise VfssError("the header needs a column called name")
    return cells


def _entry(columns: list[str], cells: list[str]) -> Entry:
    row = {column: cell for column, cell in zip(columns, cells, strict=False) if cell}
    if len(cells) > len(columns) or "" in row:
        raise VfssError(
            f"a cell lies outside the columns {', '.join(filter(None, columns))}; "
            "write one name a line, and name any further columns in a header"
        )
    row = {column: clean_name(cell) for column, cell in row.items() if column in COLUMNS}
    if "name" not in row:
        raise VfssError("the name is empty")
    rank = row.pop("rank", "").removesuffix(".0")  # pandas writes a column with gaps as floats.
    for column, value, allowed in (
        ("rank", rank, RANKS),
        ("relation", row.get("relation"), RELATIONS),
    ):
        if value and value not in allowed:
            raise VfssError(f"{column} is one of {', '.join(allowed)}, not {value!r}")
    if meant := _misspelt(row.get("group", DEFAULT_GROUP)):
        raise VfssError(
            f"there is no group {row['group']!r}: write {meant!r}, or give a group of your own a "
            "name that is less like it"
        )
    if "relation" in row and "parent" not in row:
        raise VfssError(f"{row['name']!r} is a {row['relation']}, but has no parent")
    return Entry(rank=int(rank or 0), **row)


@functools.lru_cache
def _misspelt(group: str) -> str:
    """Return the shipped group that `group` is nearly, or ""."""
    alike = difflib.get_close_matches(group, GROUPS, 1, cutoff=0.8)
    swapped = [known for known in GROUPS if sorted(known) == sorted(group)]
    return "" if group in GROUPS else next(iter(alike + swapped), "")
