"""Where a phrase is, as regions and in words."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from vfss_ros.result import Location
from vfss_ros.spatial.regions import Region, find_regions

_FRAGMENT = 0.1  # of the largest region. A smaller one is not the nearest or leftmost thing.
_SORT_KEYS: dict[str, Callable[[Region], float]] = {
    "nearest": lambda region: math.hypot(*region.centre) if region.centre else math.inf,
    "farthest": lambda region: -math.hypot(*region.centre) if region.centre else math.inf,
    "largest": lambda region: -region.area,
    "smallest": lambda region: region.area,
    "leftmost": lambda region: region.box_xywh[0],
    "rightmost": lambda region: -region.box_xywh[0] - region.box_xywh[2],
}


def describe_location(
    location: Location, points: NDArray[np.float32] | None = None
) -> tuple[list[Region], str]:
    """Return the regions in the order asked for, or largest first, and what to tell the asker."""
    meaning = location.meaning
    regions = [replace(region, id=0) for region in find_regions(location, points)]
    if not (regions or meaning.understood):
        return [], f"{meaning.text!r} is not understood: name a thing, in English"
    remarks = [f"in view, in {len(regions)} region(s)" if regions else "not in view"]
    if regions and meaning.order:
        key, least = _SORT_KEYS[meaning.order], _FRAGMENT * regions[0].area
        regions.sort(key=lambda region: (region.area < least, key(region)))
    if regions and not regions[0].centre:
        unsorted = meaning.order in ("nearest", "farthest")
        remarks.append(
            "there is no depth for it" + f", so the {meaning.order} is unknown" * unsorted
        )
    if location.similar:
        remarks.append(f"{location.similar!r} is in view, but does not look as described")
    if not meaning.understood:
        remarks.append(f"{meaning.text!r} is not understood, so this is a guess")
    if meaning.ignored:
        remarks.append(f"{meaning.ignored!r} is not understood, and was ignored")
    return regions, "; ".join(remarks)
