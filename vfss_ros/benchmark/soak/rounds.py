"""The rounds of a soak, and whether they stayed level."""

from collections.abc import Sequence
from typing import NamedTuple

from vfss_ros.errors import VfssError

WARM_UP = 6
"""Rounds, which include two reloads of the models."""
LIMITS = {"megabytes": 2.0, "rate": 5.0}
"""Percent."""


class Round(NamedTuple):
    """The state at the end of a round, and the seconds of its slowest answer.

    `megabytes` are the node's own. `resident` adds mapped files, which the kernel drops at will.
    """

    minutes: float
    megabytes: float
    rate: float
    names: int
    slowest_answer: float
    resident: float


def drift(rounds: Sequence[Round]) -> dict[str, float]:
    """Return how far, in percent, each of `LIMITS` strayed from the first round after warm-up."""
    if len(warm := rounds[WARM_UP:]) < 2:
        raise VfssError(
            f"a verdict takes {WARM_UP + 2} rounds, but there was time for {len(rounds)}"
        )
    return {
        key: max(100 * abs(getattr(each, key) / getattr(warm[0], key) - 1) for each in warm)
        for key in LIMITS
    }
