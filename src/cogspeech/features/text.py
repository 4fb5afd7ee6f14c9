"""What is made of a transcript: the text for an encoder, and readable measures."""

import itertools
import math
import re
from collections.abc import Sequence

import numpy as np

MARKS = ((2.0, "..."), (0.5, "."), (0.05, ","))  # Yuan et al., 2020: the mark for a gap above each length
PAUSE_S = 0.25  # the usual lower bound for a silent pause
RICHNESS_WINDOW = 20  # words
MEASURES = (
    "words a minute",
    "pauses a minute",
    "mean pause (s)",
    "longest pause (s)",
    "share of time in pauses",
    "vocabulary richness",
    "letters a word",
)


def gaps_s(times_s: np.ndarray) -> np.ndarray:
    return (times_s[1:, 0].astype(float) - times_s[:-1, 1]).round(3)


def _mark(gap_s: float) -> str:
    # Exactly 0.5 s is already a full stop; exactly 2 s and 0.05 s belong to the mark below.
    return next((mark for least_s, mark in MARKS if gap_s > least_s or gap_s == least_s == 0.5), "")


def with_pause_marks(words: Sequence[str], times_s: np.ndarray) -> str:
    """The recogniser's own punctuation goes, so that every mark is a pause."""
    marks = itertools.chain(map(_mark, gaps_s(times_s)), [""])
    return " ".join(word.rstrip(",.;:!?…") + mark for word, mark in zip(words, marks, strict=False))


def tokens(text: str) -> list[str]:
    """Lower-case words. Chinese is written without spaces, so each of its characters counts as one."""
    return re.findall(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+(?:'\w+)?", text.lower())


def measures(words: Sequence[str], times_s: np.ndarray, duration_s: float) -> np.ndarray:
    """In the order of MEASURES. Richness is the moving type-token ratio, which length does not bias."""
    plain = tokens(" ".join(words))
    gaps = gaps_s(times_s)
    pauses = gaps[gaps >= PAUSE_S]
    window = min(RICHNESS_WINDOW, len(plain))
    ratios = [len(set(plain[i : i + window])) / window for i in range(len(plain) - window + 1)] if plain else [0.0]
    values = [
        60 * len(plain) / duration_s,
        60 * len(pauses) / duration_s,
        pauses.sum() / max(1, len(pauses)),
        pauses.max(initial=0),
        pauses.sum() / duration_s,
        math.fsum(ratios) / len(ratios),
        sum(map(len, plain)) / max(1, len(plain)),
    ]
    return np.array(values, np.float32)
