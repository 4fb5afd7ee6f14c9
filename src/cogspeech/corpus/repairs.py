"""Take out what would break an extractor: a DC offset, mains hum, or a very low level."""

import numpy as np

FRAMES_A_SECOND = 10  # a frame then holds whole cycles of 50 and of 60 Hz
MAINS_HZ = (50, 60)
HARMONICS = np.arange(1, 21)
SMOOTHING_FRAMES = 9
OFFSET_FRAMES = 100  # an offset lasts this long; a rumble changes its sign
BLOCK_FRAMES = 600
# Each limit is about where eGeMAPS starts to move. openSMILE finds a pitch in any frame above -60 dB, and none below.
OFFSET_BELOW_SPEECH_DB = 25
AUDIBLE_HUM_DB = -60
HUM_SHARE = 0.7  # of the power in the quietest frames
QUIETEST_SPEECH_DB = -38


def frames_of(samples: np.ndarray, size: int) -> np.ndarray:
    return samples[: len(samples) // size * size].reshape(-1, size)


def powers(frames: np.ndarray) -> np.ndarray:
    """Each frame's variance, without a copy of the frames."""
    return np.maximum(np.einsum("ij,ij->i", frames, frames) / frames.shape[1] - frames.mean(1) ** 2, 0) + 1e-14


def loud_power(samples: np.ndarray, rate: int) -> float:
    """Of the loudest twentieth of the time or, in a long recording with little said, of its loudest two seconds."""
    each = np.sort(powers(frames_of(samples, rate // FRAMES_A_SECOND)))
    return float(each[-1 - min(len(each) // 20, 2 * FRAMES_A_SECOND)])


def _nearby(values: np.ndarray) -> np.ndarray:
    """(frames, ...) -> (frames, ..., SMOOTHING_FRAMES)"""
    edges = [(SMOOTHING_FRAMES // 2,) * 2] + [(0, 0)] * (values.ndim - 1)
    return np.lib.stride_tricks.sliding_window_view(np.pad(values, edges, "reflect"), SMOOTHING_FRAMES, 0)


def _offsets(samples: np.ndarray, rate: int) -> np.ndarray:
    """For each frame. A median follows a drift or a step, and ignores a plosive."""
    return np.median(_nearby(frames_of(samples, rate // FRAMES_A_SECOND).mean(1)), -1)


def has_offset(samples: np.ndarray, rate: int) -> bool:
    means = frames_of(samples, rate // FRAMES_A_SECOND).mean(1)
    offset_power = max(np.median(part) ** 2 for part in np.array_split(means, max(1, len(means) // OFFSET_FRAMES)))
    return bool(offset_power > loud_power(samples, rate) / 10 ** (OFFSET_BELOW_SPEECH_DB / 10))


def _waves(times_s: np.ndarray, hz: float) -> np.ndarray:
    """(times, harmonics)"""
    return np.exp(2j * np.pi * hz * times_s[:, None] * HARMONICS).astype(np.complex64)


def _amplitudes(frames: np.ndarray, rate: int, hz: float) -> np.ndarray:
    """(frames, harmonics), complex, with phases counted from each frame's start."""
    waves = _waves(np.arange(frames.shape[1]) / rate, hz)
    return (frames @ waves.real - 1j * (frames @ waves.imag)) * (2 / frames.shape[1])


def hum_hz(samples: np.ndarray, rate: int, gain: float) -> float:
    """The exact frequency of a hum that fills the pauses and that openSMILE would take for a voice, or 0."""
    frames = frames_of(samples, rate // FRAMES_A_SECOND)
    power = powers(frames)
    louder = np.maximum(power[:-1], power[1:])
    quiet = np.flatnonzero(np.minimum(power[:-1], power[1:]) > 1e-12)
    quiet = quiet[np.argsort(louder[quiet])[: min(50, 3 + len(quiet) // 10)]]
    for mains_hz in MAINS_HZ if len(quiet) else ():
        first, second = (_amplitudes(frames[quiet + step], rate, mains_hz) for step in (0, 1))
        turns = (second * first.conj()).mean(0) / 2  # noise turns at random, and cancels
        hum_power = abs(turns).sum()
        if hum_power > HUM_SHARE * power[quiet].mean() and hum_power * gain**2 > 10 ** (AUDIBLE_HUM_DB / 10):
            best = abs(turns).argmax()
            return round(float(mains_hz + np.angle(turns[best]) * FRAMES_A_SECOND / (2 * np.pi * HARMONICS[best])), 2)
    return 0.0


def gain_for(samples: np.ndarray, rate: int) -> float:
    """Only up to the limit, so that no level jumps as a recording gets quieter."""
    lacking_db = QUIETEST_SPEECH_DB - 10 * np.log10(loud_power(samples, rate))
    return round(float(10 ** (max(0, lacking_db) / 20)), 2)


def _remove_hum(samples: np.ndarray, rate: int, hz: float) -> None:
    size = rate // FRAMES_A_SECOND
    frames = frames_of(samples, size)
    phases = _waves(np.arange(len(frames) + 1) * size / rate, hz)
    weights = _nearby(powers(frames).astype(float) ** -2.0)[:, None]  # the hum is heard best in the pauses
    steady = (_nearby(_amplitudes(frames, rate, hz) / phases[:-1]) * weights).sum(-1) / weights.sum(-1)
    amplitudes = (np.concatenate([steady, steady[-1:]]) * phases).astype(np.complex64)
    waves = _waves(np.arange(size) / rate, hz).T
    for start in range(0, len(amplitudes), BLOCK_FRAMES):
        part = samples[start * size : (start + BLOCK_FRAMES) * size]
        part -= (amplitudes[start : start + BLOCK_FRAMES] @ waves).real.ravel()[: len(part)]


def repaired(samples: np.ndarray, rate: int, offset: float = 0, hum_hz: float = 0, gain: float = 1) -> np.ndarray:
    """In place. Digital silence stays silent."""
    is_silent = frames_of(samples, rate // 100).any(1) == 0 if offset or hum_hz else None
    if offset:
        size, offsets = rate // FRAMES_A_SECOND, _offsets(samples, rate)
        frames_of(samples, size)[:] -= offsets[:, None]
        samples[len(offsets) * size :] -= offsets[-1]
    if hum_hz:
        _remove_hum(samples, rate, hum_hz)
    if is_silent is not None:
        frames_of(samples, rate // 100)[is_silent] = 0
    if gain != 1:
        samples *= gain
    return samples
