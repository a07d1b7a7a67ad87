"""What is timed."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from vfss_ros.errors import VfssError
from vfss_ros.lexicon.entries import built_in_entries
from vfss_ros.profiles import PROFILES
from vfss_ros.settings import Settings

USUAL_SIZE = (640, 480)
SIZES = ((320, 240), USUAL_SIZE, (1920, 1080))
NAME_COUNTS = (5, 50, 250)
INTERFACES = ("node", "cli", "python")
PEERS = ("yoloe", "clipseg")


@dataclass(frozen=True)
class Case:
    """One measurement. With no `names` listed, the pipeline finds its own."""

    kind: str
    size_wh: tuple[int, int] = USUAL_SIZE
    names: int = 0
    profile: str = "auto"

    def settings(self, common: Settings) -> Settings:
        """Return `common` with this case's profile, and the lexicon's commonest everyday names."""
        entries = sorted(built_in_entries(), key=lambda entry: entry.rank)
        everyday = tuple(entry.name for entry in entries if entry.name == entry.parent)
        classes = everyday[: self.names]
        return common.model_copy(update={"profile": self.profile, "classes": classes})


@dataclass(frozen=True)
class Job:
    """All that a case's process is told. `started` is its launch, on the monotonic clock."""

    kind: str
    settings: Settings
    footage: Path
    seconds: float
    started: float


CASES = {
    **{f"{kind}-{w}x{h}": Case(kind, (w, h)) for kind in INTERFACES for w, h in SIZES},
    **{f"{kind}-{n}-names": Case(kind, names=n) for kind in INTERFACES for n in NAME_COUNTS},
    "node-planner": Case("planner"),
    "node-planner-depth": Case("planner-depth"),
    "node-idle": Case("idle"),
    "naming": Case("naming"),
    "still": Case("still", profile="accurate"),
    **{f"{kind}-{p}": Case(kind, profile=p) for kind in ("flat", "agreement") for p in PROFILES},
    **{f"peer-{peer}": Case(peer) for peer in PEERS},
}


def select(wanted: Sequence[str], skipped: Sequence[str] = ()) -> dict[str, Case]:
    """Return the cases whose names match a `wanted` shell pattern and no `skipped` one."""
    names = _matching(wanted) - _matching(skipped)
    if not names:
        raise VfssError("every case is skipped")
    return {name: case for name, case in CASES.items() if name in names}


def _matching(patterns: Sequence[str]) -> set[str]:
    for pattern in patterns:
        if not any(fnmatch(name, pattern) for name in CASES):
            raise VfssError(f"no case matches {pattern!r}; the cases are {', '.join(CASES)}")
    return {name for name in CASES for pattern in patterns if fnmatch(name, pattern)}
