"""Paper B's 64-band log-Mel frames, as HTS-AT's front end makes them."""

import numpy as np

from cogspeech.features.feature import Feature, Machine, Settings
from cogspeech.features.source import Source
from cogspeech.features.spectrogram import decibels, mel_power

SAMPLE_RATE = 48_000
N_FFT = 1024
HOP = 480  # 10 ms
BANDS = 64


def compute(source: Source, settings: Settings, machine: Machine) -> Feature:
    samples, _ = source.decode(SAMPLE_RATE)
    power = mel_power(samples, SAMPLE_RATE, N_FFT, HOP, BANDS, "reflect", settings["fmin_hz"], settings["fmax_hz"])
    return Feature(
        {"mel": np.ascontiguousarray(decibels(power).T)},
        {"axes": "frame, band (low to high)", "units": "dB", "frame_s": HOP / SAMPLE_RATE},
    )
