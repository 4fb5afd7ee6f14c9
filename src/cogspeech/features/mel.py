"""Paper B's 64-band log-Mel frames, as HTS-AT's front end makes them."""

from typing import ClassVar

from pydantic import Field

from cogspeech.features.extractor import Extractor
from cogspeech.features.feature import Feature
from cogspeech.features.source import Source

SAMPLE_RATE = 48_000
N_FFT = 1024
HOP = 480  # 10 ms
BANDS = 64


class Mel(Extractor):
    gives: ClassVar = "mel"
    hears_language: ClassVar = False

    fmin_hz: float = Field(50.0, ge=0, lt=4000)
    fmax_hz: float = Field(14_000.0, ge=4000, le=24_000)

    def compute(self, source: Source) -> Feature:
        from cogspeech.features.spectrogram import decibels, mel_power

        samples, _ = source.decode(SAMPLE_RATE)
        power = mel_power(samples, SAMPLE_RATE, N_FFT, HOP, BANDS, "reflect", self.fmin_hz, self.fmax_hz)
        return Feature(
            {"mel": decibels(power).T.copy()},
            {"axes": "frame, band (low to high)", "units": "dB", "frame_s": HOP / SAMPLE_RATE},
        )
