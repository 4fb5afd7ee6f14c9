"""Fit a recogniser's rough word times to the stretches of speech in the signal, and drop words that had no time."""

from collections.abc import Sequence

import numpy as np

from cogspeech.corpus import voice
from cogspeech.corpus.repairs import frames_of, powers
from cogspeech.features.asr import SAMPLE_RATE, Word, runs

FRAME = SAMPLE_RATE // 100
FRAME_S = FRAME / SAMPLE_RATE
BELOW_SPEECH_DB = 25
SHORTEST_PAUSE_S = 0.15  # the closure of a stop is shorter
SHORTEST_SPEECH_S = 0.05
LAST_SOUND_S = 0.4  # how much earlier than its speech a word may have been ended
FASTEST_WORD_S = 0.08
SHORTEST_LOOP, LONGEST_PHRASE = 3, 40  # words


def stretches_of_speech(samples: np.ndarray) -> np.ndarray:
    """(stretches, 2) in seconds. The voice activity model knows speech from noise, and the level gives the edges."""
    level_db = 10 * np.log10(powers(frames_of(samples, FRAME)))
    is_voice = voice.speech_frames(samples)
    is_voice = np.append(is_voice, is_voice[-1:])[np.arange(len(level_db)) * FRAME // voice.FRAME]
    is_voice |= np.append(is_voice[5:], [False] * 5)  # the model is some 50 ms late
    if not is_voice.any():
        return np.zeros((0, 2))
    is_speech = is_voice & (level_db > np.percentile(level_db[is_voice], 75) - BELOW_SPEECH_DB)
    found: list[list[float]] = []
    for start, end in (run for run in runs(is_speech) if is_speech[run[0]]):
        if found and start * FRAME_S - found[-1][1] < SHORTEST_PAUSE_S:
            found[-1][1] = end * FRAME_S
        else:
            found.append([start * FRAME_S, end * FRAME_S])
    return np.array([(start, end) for start, end in found if end - start >= SHORTEST_SPEECH_S]).reshape(-1, 2)


def fitted(words: Sequence[Word], stretches: np.ndarray) -> list[Word]:
    """Each word within the stretch in which, or after which, it ends. Its start may have taken in a whole pause."""
    if not len(stretches):
        return list(words)
    owners = (np.searchsorted(stretches[:, 0], [end for _, _, end in words]) - 1).clip(0)
    result: list[Word] = []
    for index, ((text, start_s, end_s), owner) in enumerate(zip(words, owners, strict=True)):
        low, high = stretches[owner]
        if start_s > high + LAST_SOUND_S:  # too faint to be heard as speech
            result.append((text, max(start_s, end_s - LAST_SOUND_S), end_s))
            continue
        following = words[index + 1][1] if index + 1 < len(words) and owners[index + 1] == owner else high
        start_s = max(min(max(start_s, low), high), result[-1][2] if result else 0)
        result.append((text, start_s, max(start_s, min(max(end_s, following), end_s + LAST_SOUND_S, high))))
    return result


def without_loops(words: Sequence[Word]) -> list[Word]:
    """Drops a phrase that repeats faster than anyone can speak. People repeat themselves too, but take time over it."""
    texts = ["".join(filter(str.isalnum, text.casefold())) for text, _, _ in words]
    spoken_s = np.cumsum([0, *(end - start for _, start, end in words)])

    def repeat_at(index: int) -> int:
        for length in range(min(index, LONGEST_PHRASE), 0, -1):
            phrase = texts[index : index + max(length, SHORTEST_LOOP)]  # the last repeat may be cut short
            is_rushed = spoken_s[index + len(phrase)] - spoken_s[index] < FASTEST_WORD_S * len(phrase)
            is_looping = len(phrase) >= SHORTEST_LOOP or index - 1 in dropped
            if is_rushed and is_looping and phrase == texts[index - length : index - length + len(phrase)]:
                return len(phrase)
        return 0

    dropped: set[int] = set()
    index = 0
    while index < len(words):
        length = repeat_at(index)
        dropped.update(range(index, index + length))
        index += max(1, length)
    return [word for index, word in enumerate(words) if index not in dropped]
