"""A recording's inputs to a system, read from the feature files."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from cogspeech.corpus.records import Recording
from cogspeech.features import sound, text
from cogspeech.features.feature import Feature
from cogspeech.features.files import checksum, feature_path, read_feature
from cogspeech.runtime import hub
from cogspeech.runtime.store import digest
from cogspeech.study.folder import Artifacts
from cogspeech.systems.specs import FEATURE_OF, Spec

ROW_LIMIT = 32  # Swin-BERT's, in 10 s chunks
FEW_WORDS_SHARE = 0.2


@dataclass
class Example:
    values: dict[str, Any] = field(default_factory=dict)  # by input
    cut: set[str] = field(default_factory=set)  # the limits that it went past
    symbols: int = 0  # of the recogniser, if the input "chars" is used


def embedding_folder(spec: Spec, name: str, artifacts: Artifacts) -> Path:
    variant = [hub.revision(spec.encoders[name])[:12]]
    if name == "text" and spec.text:
        variant += [spec.text.source, *["pauses"] * spec.text.pauses]
    return artifacts.embeddings(name) / "-".join(variant)


def _feature(name: str, recording: Recording, artifacts: Artifacts) -> Feature:
    return read_feature(feature_path(artifacts.features(name), recording.id))


def text_of(spec: Spec, recording: Recording, artifacts: Artifacts) -> str:
    assert spec.text
    if spec.text.source == "manual":
        return recording.transcript or ""
    transcript = _feature("transcript", recording, artifacts)
    words = transcript["words"].tolist()
    return text.with_pause_marks(words, transcript["word_times_s"]) if spec.text.pauses else " ".join(words)


def words_a_minute(recordings: Sequence[Recording], artifacts: Artifacts) -> dict[str, float]:
    """Of the recordings that have a recogniser's transcript."""
    paths = {r.id: feature_path(artifacts.features("transcript"), r.id) for r in recordings}
    return {
        r.id: 60 * len(text.tokens(" ".join(read_feature(paths[r.id])["words"]))) / r.audio.duration_s
        for r in recordings
        if paths[r.id].exists()
    }


def few_words_a_minute(usual: Iterable[float]) -> float:
    """Relative to the corpus, since a fluency task has a tenth of the words of a picture description."""
    return round(FEW_WORDS_SHARE * float(np.median([*usual] or [0])), 2)


def _demographics(spec: Spec, recording: Recording) -> list[float | None]:
    known = {"age": recording.age, "sex": {"f": 1.0, "m": 0.0}.get(recording.sex or "")}
    return [known[column] for column in spec.demographics]


def _from_feature(name: str, feature: Feature, recording: Recording) -> np.ndarray:
    match name:
        case "chars":
            return feature["characters"].astype(np.int64)
        case "measures":
            return text.measures(feature["words"].tolist(), feature["word_times_s"], recording.audio.duration_s)
        case "mel":
            return sound.chunks(feature["mel"])
        case "silence":
            return sound.silence_spectrum(feature["mel"]) * (1 if recording.audio.has_pause else np.nan)
        case "egemaps":
            return feature["values"]
        case _:
            return feature[name]


def load_example(spec: Spec, recording: Recording, artifacts: Artifacts, embedded: bool) -> Example:
    """`embedded` takes the frozen encoders' outputs in place of their inputs. "rows" come from a fit instead."""
    example = Example()
    for name in (name for name in spec.inputs if name != "rows"):
        value: Any
        was_cut = False
        if embedded and name in spec.encoders:
            feature = read_feature(feature_path(embedding_folder(spec, name, artifacts), recording.id))
            value, was_cut = feature["embedding"], feature.attrs.get("cut", False)
            value = value[:1].copy() if name == "text" and spec.family == "linguistic" else value  # [CLS]
        elif name == "text":
            from cogspeech.features.checkpoints import tokenise

            ids, was_cut = tokenise(spec.encoders[name], text_of(spec, recording, artifacts))
            value = np.array(ids)
        elif name == "counts":
            value = text_of(spec, recording, artifacts)
        elif name == "demographics":
            value = np.array(_demographics(spec, recording), np.float32)
        elif name == "duration":
            value = np.log([recording.audio.duration_s])
        else:
            feature = _feature(FEATURE_OF[name], recording, artifacts)
            value = _from_feature(name, feature, recording)
            if name == "chars":
                example.symbols, was_cut = len(feature["symbols"]), len(value) > (spec.character_limit or 0)
                value = value[: spec.character_limit]
        example.values[name] = value
        if was_cut:
            example.cut.add("512 tokens" if name == "text" else f"{spec.character_limit} characters")
    if (
        spec.system == "swin_bert"
        and recording.audio.duration_s * 100 > ROW_LIMIT * sound.CHUNK_STEP + sound.SHORTEST_TAIL
    ):
        example.cut.add(f"{ROW_LIMIT} chunks")
    return example


def inputs_digest(spec: Spec, recordings: Sequence[Recording], artifacts: Artifacts) -> str:
    """Changes when, and only when, something that `load_example` reads for this system does."""
    frozen = spec.encoders if spec.recipe == "quick" else {}
    folders = [*map(artifacts.features, spec.features), *(embedding_folder(spec, name, artifacts) for name in frozen)]
    is_manual = spec.text and spec.text.source == "manual"
    return digest(
        [
            [
                recording.id,
                recording.audio.samples_sha256,
                _demographics(spec, recording),
                recording.transcript if is_manual else None,
                [checksum(feature_path(folder, recording.id)) for folder in folders],
            ]
            for recording in recordings
        ]
    )
