"""Paper A's image: log-Mel, its delta and its delta-delta, as three square channels."""

from collections.abc import Sequence
from typing import ClassVar, Self

from pydantic import Field, PositiveInt, model_validator

from cogspeech.corpus.records import Recording
from cogspeech.features.extractor import Extractor, Places
from cogspeech.features.feature import Feature
from cogspeech.features.source import Source
from cogspeech.settings import SampleRate

# The defaults of librosa's `power_to_db` and `feature.delta`, whose modules take seconds to import.
TOP_DB = 80
DELTA_FRAMES = 9


class Image(Extractor):
    gives: ClassVar = "image"
    hears_language: ClassVar = False

    sample_rate: SampleRate = 22_050
    n_fft: int = Field(2048, ge=16, le=32_768)
    hop: PositiveInt = 1024
    bands: PositiveInt = 224
    size: int = Field(224, ge=32, le=1024)

    @model_validator(mode="after")
    def _fits_the_window(self) -> Self:
        if self.hop > self.n_fft:
            raise ValueError(f"hop ({self.hop}) must be at most n_fft ({self.n_fft}), or sound is skipped")
        if self.bands > self.n_fft // 2:
            raise ValueError(f"bands ({self.bands}) must be at most half of n_fft ({self.n_fft})")
        return self

    def faults(self, recordings: Sequence[Recording], places: Places) -> dict[str, str]:
        short = (r.id for r in recordings if r.audio.duration_s * self.sample_rate < (DELTA_FRAMES - 1) * self.hop)
        return dict.fromkeys(short, f"its hop leaves under {DELTA_FRAMES} frames; lower it")

    def compute(self, source: Source) -> Feature:
        import numpy as np
        from PIL.Image import Resampling, fromarray
        from scipy.signal import savgol_filter

        from cogspeech.features.spectrogram import decibels, mel_power

        samples, rate = source.decode(self.sample_rate)
        log_mel = decibels(mel_power(samples, rate, self.n_fft, self.hop, self.bands, "constant"))
        log_mel = np.maximum(log_mel, log_mel.max() - TOP_DB)
        channels = [log_mel, *(savgol_filter(log_mel, DELTA_FRAMES, order, deriv=order) for order in (1, 2))]
        # Pillow widens its filter when it shrinks, so this is anti-aliased.
        image = np.stack([np.asarray(fromarray(c).resize((self.size,) * 2, Resampling.BILINEAR)) for c in channels])
        low, high = image.min(axis=(1, 2), keepdims=True), image.max(axis=(1, 2), keepdims=True)
        return Feature(
            {"image": (image - low) / np.maximum(high - low, 1e-6), "range_db": np.stack([low, high], 1).reshape(3, 2)},
            {
                "axes": "channel (log-Mel, delta, delta-delta), band (low to high), time",
                "units": "0 to 1, spanning each channel's range_db",
            },
        )
