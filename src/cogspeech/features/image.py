"""Paper A's image: log-Mel, its delta and its delta-delta, as three square channels."""

import numpy as np
from PIL import Image
from scipy.signal import savgol_filter

from cogspeech.features.feature import Feature, Machine, Settings
from cogspeech.features.source import Source
from cogspeech.features.spectrogram import decibels, mel_power

# The defaults of librosa's `power_to_db` and `feature.delta`, whose modules take seconds to import.
TOP_DB = 80
DELTA_FRAMES = 9


def compute(source: Source, settings: Settings, machine: Machine) -> Feature:
    samples, rate = source.decode(settings["sample_rate"])
    log_mel = decibels(mel_power(samples, rate, settings["n_fft"], settings["hop"], settings["bands"], "constant"))
    log_mel = np.maximum(log_mel, log_mel.max() - TOP_DB)
    channels = [log_mel, *(savgol_filter(log_mel, DELTA_FRAMES, order, deriv=order) for order in (1, 2))]
    size = (settings["size"], settings["size"])
    # Pillow widens its filter when it shrinks, so this is anti-aliased.
    image = np.stack([np.asarray(Image.fromarray(c).resize(size, Image.Resampling.BILINEAR)) for c in channels])
    low, high = image.min(axis=(1, 2), keepdims=True), image.max(axis=(1, 2), keepdims=True)
    return Feature(
        {"image": (image - low) / np.maximum(high - low, 1e-6), "range_db": np.stack([low, high], 1).reshape(3, 2)},
        {
            "axes": "channel (log-Mel, delta, delta-delta), band (low to high), time",
            "units": "0 to 1, spanning each channel's range_db",
        },
    )
