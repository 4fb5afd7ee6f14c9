"""Whisper, on pieces of up to 30 s that are cut at pauses. It has no frame-level characters."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import torch

from cogspeech import kernels, pretrained
from cogspeech.corpus.values import MIXED_LANGUAGES
from cogspeech.errors import UserError
from cogspeech.features.asr import PARAM, SAMPLE_RATE, Word, word_arrays
from cogspeech.features.feature import Feature

FRAME = SAMPLE_RATE // 20  # 50 ms
LONGEST_FRAMES = 30 * 20
PAUSE_FRAMES = 6
MARGIN_FRAMES = 6
ABOVE_FLOOR_DB = 10  # speech rises this far above its pauses; a hum, a hiss or a held vowel does not
NO_SPEECH = 0.6  # the threshold of Whisper's authors


@lru_cache(maxsize=1)
def load(checkpoint: str, device: str) -> Any:
    from transformers import pipeline

    model = pretrained.load_weights("WhisperForConditionalGeneration", checkpoint, PARAM)
    if not getattr(model.generation_config, "alignment_heads", None):
        raise UserError(f"{checkpoint} names no alignment heads, so it gives no word times. Set {PARAM} to another.")
    return pipeline(
        "automatic-speech-recognition",
        model=kernels.place(model, device, frozen=True),
        tokenizer=pretrained.load("AutoTokenizer", checkpoint, PARAM),
        feature_extractor=pretrained.load("AutoFeatureExtractor", checkpoint, PARAM),
        device=device,
    )


def pieces(samples: np.ndarray) -> Iterator[tuple[int, int]]:
    """Ranges of samples that may hold speech, without the silence at their ends."""
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
    level_db = 10 * np.log10(np.einsum("ij,ij->i", frames, frames) / FRAME + 1e-9)
    start = 0
    while start < len(level_db):
        end = start + LONGEST_FRAMES
        if end < len(level_db):
            later_half = np.convolve(level_db[end - LONGEST_FRAMES // 2 : end], np.ones(PAUSE_FRAMES), "valid")
            end += int(later_half.argmin()) + PAUSE_FRAMES // 2 - LONGEST_FRAMES // 2
        part = level_db[start:end]
        loud = start + np.flatnonzero(part > np.percentile(part, 5) + ABOVE_FLOOR_DB)
        if len(loud):
            yield max(start, loud[0] - MARGIN_FRAMES) * FRAME, min(end, loud[-1] + 1 + MARGIN_FRAMES) * FRAME
        start = end


def _hears_speech(recogniser: Any, clip: np.ndarray) -> bool:
    model, config = recogniser.model, recogniser.model.generation_config
    features = recogniser.feature_extractor(clip, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
    first = torch.tensor([[config.decoder_start_token_id]], device=model.device)
    chances = model(features.to(model.device), decoder_input_ids=first).logits[0, 0].softmax(-1)
    return bool(chances[config.no_timestamps_token_id - 1] < NO_SPEECH)  # the token <|nospeech|>


def transcribe(samples: np.ndarray, checkpoint: str, language: str, device: str) -> Feature:
    recogniser = load(checkpoint, device)
    config = recogniser.model.generation_config
    options: dict[str, Any] = {"num_beams": 1}
    if config.is_multilingual:
        options |= {"task": "transcribe", "language": None if language == MIXED_LANGUAGES else language}
        if language != MIXED_LANGUAGES and f"<|{language}|>" not in config.lang_to_id:
            raise UserError(f'Whisper does not know the language "{language}". Check corpus.language.')
    words: list[Word] = []
    for start, end in pieces(samples):
        clip = samples[start:end]
        if not _hears_speech(recogniser, clip):
            continue
        start_s, length_s = start / SAMPLE_RATE, len(clip) / SAMPLE_RATE
        for chunk in recogniser(clip, return_timestamps="word", generate_kwargs=options)["chunks"]:
            times = (start_s + min(length_s, length_s if time is None else time) for time in chunk["timestamp"])
            if text := chunk["text"].strip():
                words.append((text, next(times), next(times)))
    return Feature(word_arrays(words))
