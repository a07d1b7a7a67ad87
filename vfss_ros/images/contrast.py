"""16-bit pictures in 8 bits, with their contrast kept."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

OUTLIERS = 0.005  # of the samples at each end, such as hot and dead pixels
DRIFT = 0.01  # of the window, by which black and white may move from one frame to the next
LEVELS = 256


class Contrast:
    """Maps a window of counts to 8 bits. In a stream the window drifts, so nothing flickers."""

    def __init__(self) -> None:
        self._window: NDArray[np.float64] | None = None

    def to_8_bits(self, rgb: NDArray[Any]) -> NDArray[np.uint8]:
        """Convert the next (height, width, 3) picture."""
        step = max(1, math.isqrt(rgb.size // 3) // LEVELS)
        sample = rgb[::step, ::step]
        low, median, high = np.quantile(sample, [OUTLIERS, 0.5, 1 - OUTLIERS], method="nearest")
        is_colour = bool((sample != sample[..., :1]).any())
        window, last = _choose_window(int(low), int(high), is_colour=is_colour), self._window
        # A picture that the last window would mostly clip, or flatten, gets its own at once.
        if last is not None and last[0] <= median <= last[1] and np.ptp(last) < 8 * np.ptp(window):
            window = last + np.clip((window - last) / 8, *DRIFT * np.ptp(last) * np.array([-1, 1]))
        self._window = window
        levels = np.subtract(rgb, window[0], dtype=np.float32)
        levels *= LEVELS / float(np.ptp(window))
        return np.asarray(levels.clip(0, LEVELS - 1, out=levels), np.uint8)


def _choose_window(low: int, high: int, *, is_colour: bool) -> NDArray[np.float64]:
    """Return the counts of black and white: the sensor's own, unless under half are in use."""
    bits = max(8, high.bit_length())
    full = 1 << bits + bits % 2  # Sensors put 8, 10, 12, 14 or 16 bits in 16.
    if is_colour and 0 < low < 0.75 * high:
        low = 0  # To move black would change the colours.
    if low >= 0 and high - low >= full / 2:
        return np.array([0.0, full])
    # A count is never more than a level, or a covered lens would show its noise as a scene.
    spare = max(0, LEVELS - (high - low))
    black = low - spare * max(low, 0) / (full - high + max(low, 0))
    return np.array([black, black + high - low + spare], float)
