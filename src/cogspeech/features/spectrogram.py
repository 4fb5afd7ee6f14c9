"""librosa's Mel spectrogram, a block at a time so that an hour's STFT is never in memory."""

from functools import cache
from typing import Literal

import numpy as np
import scipy.fft
import scipy.sparse
from librosa.filters import get_window
from librosa.filters import mel as mel_filters
from librosa.util import frame

BLOCK_FRAMES = 256


@cache
def _filters(sample_rate: int, n_fft: int, bands: int, fmin_hz: float, fmax_hz: float | None) -> scipy.sparse.csr_array:
    dense = mel_filters(sr=sample_rate, n_fft=n_fft, n_mels=bands, fmin=fmin_hz, fmax=fmax_hz)
    return scipy.sparse.csr_array(dense)  # each frequency falls in two triangles at most


def mel_power(
    samples: np.ndarray,
    sample_rate: int,
    n_fft: int,
    hop: int,
    bands: int,
    pad_mode: Literal["constant", "reflect"],
    fmin_hz: float = 0.0,
    fmax_hz: float | None = None,
) -> np.ndarray:
    """(bands, frames), with centred Hann windows and Slaney filters."""
    window = get_window("hann", n_fft).astype(np.float32)
    filters = _filters(sample_rate, n_fft, bands, fmin_hz, fmax_hz)
    frames = frame(np.pad(samples, n_fft // 2, pad_mode), frame_length=n_fft, hop_length=hop, axis=0)
    power = np.empty((bands, len(frames)), np.float32)
    for start in range(0, len(frames), BLOCK_FRAMES):
        spectrum = scipy.fft.rfft(frames[start : start + BLOCK_FRAMES] * window)
        power[:, start : start + BLOCK_FRAMES] = filters @ (spectrum.real**2 + spectrum.imag**2).T
    return power


def decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(np.maximum(power, 1e-10))
