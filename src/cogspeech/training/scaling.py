"""Standardisation, for every head."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Scaling:
    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> "Scaling":
        """From the training rows. A column that varies only by rounding is not magnified."""
        known = np.ma.masked_invalid(np.asarray(rows, float))
        mean, spread = np.ma.filled(known.mean(0), 0), np.ma.filled(known.std(0), 0)
        return cls(mean, np.where(spread > np.maximum(1e-5 * abs(mean), 1e-9), spread, 1))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """A missing value becomes the training mean."""
        return np.nan_to_num((rows - self.mean) / self.scale)
