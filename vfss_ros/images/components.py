"""Connected components of all ids at once. OpenCV would take a pass over the mask for each."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Runs(NamedTuple):
    """Stretches of one id along a row, in reading order. Together they cover the mask.

    Attributes:
        start: the index of the first pixel in the flattened mask.
        length: in pixels.
        root: the first run of the same 4-connected component.
    """

    start: NDArray[np.intp]
    length: NDArray[np.intp]
    root: NDArray[np.intp]


def mask_to_runs(mask: NDArray[np.uint16]) -> Runs:
    """Cut the (height, width) `mask` into runs, and connect those that touch and share an id."""
    begins = np.ones(mask.shape, bool)
    np.not_equal(mask[:, 1:], mask[:, :-1], out=begins[:, 1:])
    start = np.flatnonzero(begins)

    # Two runs overlap from where the later of them begins, so each pair is found once.
    contacts = np.flatnonzero((mask[:-1] == mask[1:]) & (begins[:-1] | begins[1:]))
    pairs = np.searchsorted(start, [contacts, contacts + mask.shape[1]], side="right") - 1
    return Runs(start, np.diff(start, append=mask.size), _roots(len(start), pairs))


def _roots(count: int, pairs: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return the least node that each of `count` can reach along the (2, edges) `pairs`."""
    root = np.arange(count)
    while pairs.size:
        np.minimum.at(root, pairs.max(axis=0), pairs.min(axis=0))
        while not np.array_equal(root, further := root[root]):
            root = further
        pairs = root[pairs]
        pairs = pairs[:, pairs[0] != pairs[1]]
    return root
