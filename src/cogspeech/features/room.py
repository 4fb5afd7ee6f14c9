"""The sound of the room, from the mel frames of the pauses."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

QUIET_FRAMES = 11  # a frame is quiet if all of the 110 ms round it are
ABOVE_FLOOR_DB = 6
DIGITAL_SILENCE_DB = -99


def silence_spectrum(mel: np.ndarray) -> np.ndarray:
    """The mean spectrum of the frames at the noise floor. A mean does not tell how many there are."""
    level_db = 10 * np.log10((10 ** (mel / 10)).sum(1))
    loudest_nearby = sliding_window_view(level_db, QUIET_FRAMES).max(1)
    # Digital silence, such as an editor leaves at the ends, is not the room.
    hollow = sliding_window_view(mel.max(1) <= DIGITAL_SILENCE_DB, QUIET_FRAMES).any(1)
    loudest_nearby[hollow] = np.inf
    quiet = loudest_nearby <= loudest_nearby.min() + ABOVE_FLOOR_DB
    return mel[QUIET_FRAMES // 2 :][: len(quiet)][quiet].mean(0)
