import csv
import itertools

import jiwer
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from cogspeech import hub, pretrained
from cogspeech.corpus.audio import decode
from cogspeech.errors import UserError
from cogspeech.features.asr import ctc
from cogspeech.features.feature import Machine
from cogspeech.study import default_params
from tests import checkpoints
from tests.features.test_extractors import extracted
from tests.sounds import RATE, REAL_SPEECH, REPOSITORY, needs_real_speech, voice, write_audio

WAV2VEC2 = default_params().transcript.model


@given(st.integers(1, 100_000), st.integers(100, 1500), st.integers(10, 50))
def test_windows_cover_everything_and_overlap(frames, longest, overlap):
    spans = ctc.windows(frames, longest, overlap)
    assert spans[0][0] == 0
    assert spans[-1][1] >= frames
    assert all(end - start <= longest for start, end in spans)
    assert all(end - start == overlap for (_, end), (start, _) in itertools.pairwise(spans))
    assert len(spans) == 1 or frames - spans[-1][0] > overlap


@given(st.integers(0, 10_000))
def test_windows_that_place_letters_a_frame_apart_lose_and_double_none(seed):
    rng = np.random.default_rng(seed)
    truth = np.zeros(600, int)
    for start in range(3, 590, 24):  # words of four letters, with a pause after each
        truth[start : start + 16 : 4] = rng.integers(5, 9, 4)
    spans = ctc.windows(600, int(rng.integers(120, 300)), 50)
    parts = [np.roll(truth, index % 2)[start:end] for index, (start, end) in enumerate(spans)]
    stitched = ctc.stitch(parts, [start for start, _ in spans], [0])
    assert stitched[stitched > 0].tolist() == truth[truth > 0].tolist()


def test_words_and_times_worked_by_hand():
    names = ["_", "|", "A", "L"]
    symbols = np.array([names.index(name) for name in "__AAL_L||____A__________|_"])
    words = ctc.words_of(symbols, names, {0}, "|", frame_s=0.02)
    assert words == [("all", pytest.approx(0.04), pytest.approx(0.18)), ("a", pytest.approx(0.26), pytest.approx(0.28))]


@pytest.mark.parametrize(
    "kind", ["base", "large", pytest.param("real", marks=pytest.mark.slow)], ids=lambda kind: f"{kind} architecture"
)
def test_the_rearranged_model_gives_the_stock_logits(tmp_path, kind):
    large = {"feat_extract_norm": "layer", "conv_bias": True, "do_stable_layer_norm": True} if kind == "large" else {}
    checkpoint = WAV2VEC2 if kind == "real" else checkpoints.wav2vec2(tmp_path, **large)
    samples = torch.tensor(voice(0, 3.217))[None] * 10 + 0.3
    with torch.no_grad():
        expected = pretrained.load_weights("AutoModelForCTC", checkpoint, "")(samples).logits
        torch.testing.assert_close(ctc.load(checkpoint, "cpu").model(samples).logits, expected, atol=2e-3, rtol=1e-3)


def test_there_is_a_symbol_for_every_frame_whatever_the_threads(tiny):
    settings = {"model": tiny["transcript.model"], "window_s": 4, "overlap_s": 1}
    one, two = (ctc.transcribe(voice(0, 21), settings, Machine("cpu", threads))["characters"] for threads in (1, 2))
    assert len(one) == 21 * 50 - 1
    np.testing.assert_array_equal(one, two)


def test_a_checkpoint_without_a_ctc_head_is_refused(tiny, tmp_path):
    pretrained.load_weights("Wav2Vec2Model", tiny["transcript.model"], "").save_pretrained(tmp_path)
    with pytest.raises(UserError, match=r"(?s)lacks 2 weights.*would be random.*transcript\.model"):
        ctc.load(str(tmp_path), "cpu")


@pytest.mark.slow
@needs_real_speech
def test_real_speech_is_recognised_across_window_edges(tmp_path):
    row = next(csv.DictReader((REAL_SPEECH / "librispeech" / "reference.csv").read_text().splitlines()))
    found = extracted("transcript", REAL_SPEECH / "librispeech" / row["path"], tmp_path, window_s=8)
    errors = jiwer.process_words(row["text"], " ".join(found["words"]))
    assert errors.wer < 0.12
    assert errors.insertions + errors.deletions <= 4
    assert (np.diff(found["word_times_s"].ravel()) >= 0).all()


@pytest.mark.slow
@needs_real_speech
def test_mp3_and_flac_give_the_same_words(tmp_path):
    mp3, flac = (
        " ".join(extracted("transcript", REAL_SPEECH / "containers" / f"LJ001-0001.{suffix}", tmp_path)["words"])
        for suffix in ("mp3", "flac")
    )
    errors = jiwer.process_words(flac, mp3)
    assert errors.hits > 20
    assert errors.substitutions + errors.insertions + errors.deletions <= 1


@pytest.mark.slow
def test_whisper_times_words_and_invents_none_in_silence(tmp_path):
    whisper = hub.resolve("openai/whisper-tiny", "")
    speech, _ = decode(REPOSITORY / "data" / "demo" / "audio" / "demo01.opus", RATE)
    hiss = np.random.default_rng(0).normal(0, 0.002, 35 * RATE).astype(np.float32)
    found = extracted("transcript", write_audio(tmp_path / "a.wav", np.append(hiss, speech)), tmp_path, model=whisper)
    assert "grandmother" in " ".join(found["words"])
    assert 35 - 0.5 < found["word_times_s"].min() < found["word_times_s"].max() <= 35 + len(speech) / RATE
    assert "characters" not in found.arrays
    assert not len(extracted("transcript", write_audio(tmp_path / "b.wav", hiss), tmp_path, model=whisper)["words"])
