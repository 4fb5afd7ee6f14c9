"""Mel frames in the 10 s chunks that the acoustic encoders take."""

import numpy as np

CHUNK_STEP = 1000  # frames: 10 s
CHUNK_FRAMES = CHUNK_STEP + 1  # as a 10 s clip has, with a frame centred on each end
SHORTEST_TAIL = 200


def chunk_starts(frames: int) -> range:
    return range(0, max(1, frames - SHORTEST_TAIL), CHUNK_STEP)


def chunks(mel: np.ndarray) -> np.ndarray:
    """(frames, bands) -> (chunks, 1001, bands). A short chunk repeats; a tail under 2 s is dropped."""
    starts = chunk_starts(len(mel))
    return np.stack([np.resize(mel[start : start + CHUNK_FRAMES], (CHUNK_FRAMES, mel.shape[1])) for start in starts])
