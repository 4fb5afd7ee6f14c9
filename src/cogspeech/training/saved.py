"""What a saved model's folder says about itself, and the columns of its predictions."""

from typing import Any

import numpy as np

from cogspeech.corpus.records import Audio
from cogspeech.study.params import Section
from cogspeech.systems.specs import Spec

MODEL_FILE = "model.json"
MODEL_FORMAT = 2


class ModelCard(Section):
    format_version: int = MODEL_FORMAT
    cogspeech: str
    spec: Spec
    sizes: dict[str, int]
    weights: dict[str, str]  # a file for each seed, and its SHA-256
    extractor_code: dict[str, dict[str, str]]
    audio: dict[str, Any]  # the corpus params that decide what is heard
    labels: dict[str, int]  # the training corpus's spellings, and each one's class
    synthetic: bool
    trained_on: list[str]
    # Version 1 lacks the rest.
    test_set: list[str] = []
    speech: bool = False  # it was trained on talk, and not on held vowels or the like
    few_words_a_minute: float = 1e-9  # a recording with fewer gets no verdict from recognised words


def sound_mark(audio: Audio) -> str:
    """Recognises a training recording, whatever its name and tags, and tells nothing about it."""
    return audio.samples_sha256[:16]


def prediction_columns(spec: Spec) -> list[str]:
    return ["prediction", *(f"p_{name}" for name in spec.classes)]


def prediction_cells(spec: Spec, row: np.ndarray) -> list[object]:
    values = [round(float(value), 6) for value in row]
    return [spec.classes[int(row.argmax())], *values] if spec.classes else list(values)
