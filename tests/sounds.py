"""Made-up recordings and corpora, and the real speech where it is to be had."""

import csv
import os
from functools import cache
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
import soxr

from cogspeech.corpus.ingest import read_corpus
from cogspeech.study.params import CorpusParams
from tests.checkpoints import WORDS

REPOSITORY = Path(__file__).resolve().parents[1]
REAL_SPEECH = Path(os.environ.get("COGSPEECH_TEST_DATA", REPOSITORY.parent / "shared" / "data"))
needs_real_speech = pytest.mark.skipif(not REAL_SPEECH.is_dir(), reason="COGSPEECH_TEST_DATA has no real speech")
RATE = 16_000


def voice(seed, seconds=1.5, rate=RATE, noise=0.002):
    """Bursts of a buzz with pauses between them, different for every seed."""
    rng = np.random.default_rng(seed)
    time = np.arange(int(seconds * rate)) / rate
    pitch = rng.uniform(100, 240) * time + np.sin(2 * np.pi * 3 * time)
    buzz = sum(np.sin(2 * np.pi * k * pitch) * rng.uniform(0.3, 1) / k for k in range(1, 12))
    bursts = np.sin(2 * np.pi * (1.3 * time + rng.random())).clip(0) ** 0.5
    return (0.2 * buzz * bursts + noise * rng.normal(size=len(time))).astype(np.float32)


@cache
def _demo(number, rate):
    samples, own_rate = soundfile.read(
        REPOSITORY / "data" / "demo" / "audio" / f"demo{number:02}.opus", dtype="float32"
    )
    return soxr.resample(samples, own_rate, rate)


def speech(number=1, seconds=4, rate=RATE):
    """The start of one of the demo's recordings."""
    return _demo(number, rate)[: int(seconds * rate)].copy()


def vowel(index, seconds=2):
    time = np.arange(seconds * RATE) / RATE
    return sum(0.1 * np.sin(2 * np.pi * k * (110 + 9 * index) * time) / k for k in range(1, 9))


def write_audio(path, samples, rate=RATE, codec=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    if codec is None and path.suffix.lower() in (".wav", ".flac"):
        soundfile.write(path, samples, rate)
        return path
    frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
    frame.sample_rate = rate
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec or container.default_audio_codec, rate=rate, layout="mono")
        container.mux(stream.encode(frame) + stream.encode(None))
    return path


def write_manifest(folder, rows):
    with (folder / "manifest.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def make_corpus(folder, train=8, test=4, labels=("control", "dementia"), sound=None, without=(), first=0):
    """Returns the manifest's rows. `sound(index)` makes each recording."""
    rows = []
    for index in range(first, first + train + test):
        rng = np.random.default_rng(index)
        write_audio(folder / f"r{index:02}.wav", (sound or voice)(index))
        row = {
            "id": f"r{index:02}",
            "path": f"r{index:02}.wav",
            "speaker": f"person{index:02}",
            "label": labels[index % len(labels)],
            "split": "train" if index < first + train else "test",
            "age": int(rng.integers(55, 90)),
            "sex": "fm"[index // 2 % 2],
            "mmse": int(rng.integers(12, 31)),
            "transcript": " ".join(rng.choice(WORDS, 8)),
        }
        rows.append({column: value for column, value in row.items() if column not in without})
    write_manifest(folder, rows)
    return rows


def read(folder, folds=1, store=None, **changes):
    return read_corpus(folder, CorpusParams(**changes), folds, store)
