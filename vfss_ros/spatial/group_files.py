"""Read a YAML file that lists the planner's groups, and what belongs to each."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from vfss_ros.errors import VfssError
from vfss_ros.files import read_text
from vfss_ros.vocabulary.spelling import clean_name

UNKNOWN, TRAVERSABLE = "unknown", "traversable"
MAX_FILE_BYTES = 256 * 2**10
MAX_GROUPS = 256
_SECTIONS = ("groups", "categories", "names")


@dataclass(frozen=True)
class Rules:
    """The groups in the order of their ids, and the group of each listed category and name."""

    groups: tuple[str, ...] = ()
    categories: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)


def read_rules(path: Path, base: Rules, categories: Collection[str]) -> Rules:
    """Return `base` with the file laid over it. `categories` are those of the lexicon."""
    text = read_text(path, MAX_FILE_BYTES).expandtabs()
    try:
        # Nodes keep their lines and repeated keys, and `no`, `on` and `007` stay text.
        return _overlay(base, yaml.compose(text, yaml.BaseLoader), categories)
    except (yaml.YAMLError, RecursionError) as error:
        raise VfssError(f"{path}: cannot read this as YAML: {error}") from error
    except VfssError as error:
        raise VfssError(f"{path}: {error}") from error


def _overlay(base: Rules, root: yaml.Node | None, categories: Collection[str]) -> Rules:
    sections = list(_pairs(root, "key", _SECTIONS)) if root else []
    listed = [name for key, node in sections if key == "groups" for name, _ in _items(node)]
    groups = tuple(dict.fromkeys([UNKNOWN, TRAVERSABLE, *(listed or base.groups)]))
    if len(groups) > MAX_GROUPS:
        raise VfssError(f"a mask holds at most {MAX_GROUPS} groups, not {len(groups)}")

    moves: dict[str, dict[str, str]] = {"categories": {}, "names": {}}
    for key, section in sections:
        for group, members in _pairs(section, "group", groups) if key in moves else ():
            for name, node in _items(members):
                if key == "categories":
                    _check(node, "category", name, categories)
                if (first := moves[key].setdefault(name, group)) != group:
                    raise _fault(node, f"{name!r} is in both {first} and {group}")
    return Rules(groups, base.categories | moves["categories"], base.names | moves["names"])


def _pairs(node: yaml.Node, kind: str, allowed: Collection[str]) -> Iterator[tuple[str, yaml.Node]]:
    """Yield the keys of a mapping with their values, a repeated key each time."""
    if node.value and not isinstance(node, yaml.MappingNode):
        raise _fault(node, f"expected a {kind}, a colon and a space, as in `{[*allowed][-1]}: `")
    for key, value in node.value:
        name = _name(key)
        _check(key, kind, name, allowed)
        yield name, value


def _items(node: yaml.Node) -> Iterator[tuple[str, yaml.Node]]:
    """Yield the names of a list, or of a line such as `grass, gravel`."""
    for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
        if not isinstance(item, yaml.ScalarNode):
            raise _fault(item, "expected a list of names, as in `[grass, gravel]`")
        if not item.style and item.start_mark.line != item.end_mark.line:
            raise _fault(item, "put commas between the names in [ ], or `- ` before each")
        if item.style in ("|", ">"):
            raise _fault(item, f"expected a list of names, not text after {item.style}")
        parts = [item.value] if item.style else item.value.split(",")
        yield from ((_name(item, part), item) for part in parts if part.strip())


def _name(node: yaml.Node, text: str = "") -> str:
    try:
        return clean_name(text or (node.value if isinstance(node, yaml.ScalarNode) else ""))
    except VfssError as error:
        raise _fault(node, str(error)) from error


def _check(node: yaml.Node, kind: str, name: str, allowed: Collection[str]) -> None:
    if name not in allowed:
        raise _fault(node, f"there is no {kind} {name!r}; use one of {', '.join(allowed)}")


def _fault(node: yaml.Node, cause: str) -> VfssError:
    return VfssError(f"line {node.start_mark.line + 1}: {cause}")
