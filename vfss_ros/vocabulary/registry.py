"""Ids for names. An id is given once and never changes its meaning."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from vfss_ros.errors import VfssError
from vfss_ros.vocabulary.colours import Colour, name_to_rgb

UNLABELLED = 0
MAX_ID = 65534


@dataclass(frozen=True)
class Tag:
    """A name that was found in an image, such as `dog`, with a finer one such as `husky` or ""."""

    name: str
    score: float = 1.0
    fine_name: str = ""


@dataclass(frozen=True)
class NamedClass:
    """A name with its id. Times are the stamps of frames, in seconds."""

    id: int
    name: str
    fine_name: str
    score: float
    active: bool
    first_seen: float
    last_seen: float

    @property
    def colour(self) -> Colour:
        """Red, green and blue, from 0 to 255."""
        return name_to_rgb(self.name)


@dataclass(frozen=True)
class Vocabulary:
    """Every id given out so far: `classes[i].id == i + 1`. Immutable, so threads may share it.

    A name is active from its first sighting until it has been missed for a while, because a
    missing name costs a segmenter far more than a spare one.
    """

    classes: tuple[NamedClass, ...] = ()
    revision: int = 0

    @property
    def active(self) -> tuple[NamedClass, ...]:
        """The classes that the segmenter looks for."""
        return tuple(known for known in self.classes if known.active)

    def observe(self, tags: Iterable[Tag], stamp: float, *, forget_after: float) -> "Vocabulary":
        """Return the next revision, in which `tags` were seen at `stamp`.

        Once all ids are given out, new names are passed over, and the known ones go on.
        """
        classes = {known.name: _aged(known, stamp, forget_after) for known in self.classes}
        for tag in tags:
            known = classes.get(tag.name)
            if not known and len(classes) == MAX_ID:
                continue
            classes[tag.name] = NamedClass(
                id=known.id if known else len(classes) + 1,
                name=tag.name,
                fine_name=tag.fine_name,
                score=tag.score,
                active=True,
                first_seen=known.first_seen if known else stamp,
                last_seen=stamp,
            )
        return Vocabulary(tuple(classes.values()), self.revision + 1)

    def deactivate(self, names: Collection[str]) -> "Vocabulary":
        """Return this revision with `names` no longer looked for."""
        dropped = {known.name for known in self.active}.intersection(names)
        classes = (replace(k, active=False) if k.name in dropped else k for k in self.classes)
        return replace(self, classes=tuple(classes))

    def merge(self, other: "Vocabulary") -> "Vocabulary":
        """Return the next revision, with the further ids of `other`. Shared ids must agree."""
        for ours, theirs in zip(self.classes, other.classes, strict=False):
            if ours.name != theirs.name:
                raise VfssError(
                    f"id {ours.id} already means {ours.name!r}, and cannot become {theirs.name!r}: "
                    "load a vocabulary before the first frame"
                )
        further = (replace(known, active=False) for known in other.classes[len(self.classes) :])
        return Vocabulary((*self.classes, *further), self.revision + 1)


def _aged(known: NamedClass, stamp: float, forget_after: float) -> NamedClass:
    """Let a name lapse. Time counts in both directions, since a looping bag jumps back."""
    lapsed = known.active and abs(stamp - known.last_seen) > forget_after
    return replace(known, active=False) if lapsed else known
