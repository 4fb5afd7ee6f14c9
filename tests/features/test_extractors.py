import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import librosa
import numpy as np
import opensmile
import pytest
import soundfile
import torch

import cogspeech
from cogspeech.corpus.records import Audio, Recording
from cogspeech.features.chunks import chunks
from cogspeech.features.extractor import Places
from cogspeech.features.extractors import extract, feature_spec
from cogspeech.features.files import read_feature
from cogspeech.runtime.files import file_digest
from cogspeech.runtime.store import Store
from cogspeech.study.params import Params
from tests.lab import EXTRACTION
from tests.sounds import RATE, REAL_SPEECH, REPOSITORY, needs_real_speech, voice, write_audio


def extracted(name, path, folder, language="en", **changes):
    recording = Recording("a", Audio(path.name, file_digest(path), 1, language), "a")
    spec = feature_spec(name, Params(**{name: changes})).resolved(name)
    spec.build().check("label", places := Places(path.parent, folder))
    extract(name, spec, [recording], places, folder / name, Store(folder / "store"))
    return read_feature(folder / name / "a.h5")


@pytest.fixture(params=["made up", pytest.param("real", marks=needs_real_speech)])
def speech(request, tmp_path):
    made_up = write_audio(tmp_path / "a.wav", voice(0, 14, 44_100), 44_100)
    return REAL_SPEECH / "containers" / "LJ001-0001.flac" if request.param == "real" else made_up


def test_the_image_equals_librosa(speech, tmp_path):
    samples, rate = librosa.load(speech)
    log_mel = librosa.power_to_db(librosa.feature.melspectrogram(y=samples, sr=rate, n_mels=224, hop_length=1024))
    channels = np.stack([log_mel, librosa.feature.delta(log_mel), librosa.feature.delta(log_mel, order=2)])
    expected = torch.nn.functional.interpolate(
        torch.tensor(channels)[None], (224, 224), mode="bilinear", antialias=True
    )
    found = extracted("image", speech, tmp_path)
    low, high = found["range_db"].T[:, :, None, None]
    np.testing.assert_allclose(low + found["image"] * (high - low), expected[0], atol=0.01)
    assert (found["image"].min((1, 2)).tolist(), found["image"].max((1, 2)).tolist()) == ([0] * 3, [1] * 3)


def test_egemaps_equals_opensmile(speech, tmp_path):
    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)
    for rate, expected in [
        (None, smile.process_file(speech)),
        (RATE, smile.process_signal(*librosa.load(speech, sr=RATE))),
    ]:
        found = extracted("egemaps", speech, tmp_path, sample_rate=rate)
        assert found["columns"].tolist() == list(expected.columns)
        np.testing.assert_allclose(found["values"], expected.iloc[0], rtol=1e-4, atol=1e-5)


def test_a_sample_at_full_scale_does_not_wrap_round(tmp_path):
    clipped = (voice(0) * 20).clip(-1, 1)
    soundfile.write(tmp_path / "over.wav", clipped, RATE, "FLOAT")
    soundfile.write(tmp_path / "under.wav", clipped.clip(-1, 32_767 / 32_768), RATE, "FLOAT")
    over, under = (extracted("egemaps", tmp_path / name, tmp_path)["values"] for name in ("over.wav", "under.wav"))
    np.testing.assert_array_equal(over, under)


def test_the_mel_frames_equal_claps(tmp_path):
    from transformers import ClapFeatureExtractor

    samples = voice(0, 10, 48_000)
    soundfile.write(tmp_path / "a.wav", samples, 48_000, "FLOAT")
    expected = ClapFeatureExtractor(truncation="rand_trunc", frequency_min=50)(samples, sampling_rate=48_000)
    np.testing.assert_allclose(
        chunks(extracted("mel", tmp_path / "a.wav", tmp_path)["mel"]), expected.input_features[0], atol=2e-3
    )


@pytest.mark.parametrize(("seconds", "count"), [(0.5, 1), (10, 1), (11.9, 1), (12.1, 2), (75, 8)])
def test_chunks_drop_only_a_short_tail(seconds, count):
    mel = np.arange(int(seconds * 100) + 1)[:, None] * np.ones(64)
    found = chunks(mel)
    assert found.shape == (count, 1001, 64)
    assert found[:, 0, 0].tolist() == [1000 * index for index in range(count)]


def test_features_open_with_h5py_python_and_the_command(lab):
    lab.with_corpus(train=4, test=0).run(EXTRACTION)
    with h5py.File(lab.artifacts.features("egemaps") / "r02.h5") as file:
        assert (file.attrs["format_version"], file.attrs["settings"]) == (1, '{"sample_rate": 16000}')
        values, columns = file["values"][:], file["columns"].asstr()[:].tolist()
    np.testing.assert_array_equal(cogspeech.load_features("egemaps", lab.root)["r02"]["values"], values)
    np.testing.assert_array_equal(cogspeech.load_table("egemaps", lab.root).loc["r02", columns], values)
    header, _, _, row, _ = (line.split(",") for line in lab.cli("export", "egemaps")[1].splitlines())
    assert (header, row[0]) == (["id", *columns], "r02")
    np.testing.assert_array_equal(np.array(row[1:], np.float32), values)
    words = cogspeech.load_features("transcript", lab.root)["r00"]["words"]
    assert lab.cli("export", "transcript")[1].splitlines()[:2] == ["id,text", f"r00,{' '.join(words)}"]


@pytest.mark.slow
def test_the_real_recogniser_hears_the_demo(tmp_path):
    import csv

    import jiwer

    demo = REPOSITORY / "data" / "demo"
    rows = list(csv.DictReader((demo / "manifest.csv").read_text().splitlines()))[:3]
    heard = [" ".join(extracted("transcript", demo / row["path"], tmp_path)["words"]) for row in rows]
    assert jiwer.wer([row["transcript"] for row in rows], heard) < 0.3


def test_egemaps_works_when_it_is_installed_under_an_accent(tmp_path):
    shutil.copytree(Path(opensmile.__file__).parent, tmp_path / "Études" / "opensmile")
    code = (
        "import opensmile, pathlib, sys; from tests.features.test_extractors import extracted;"
        "assert 'Études' in opensmile.__file__; path = pathlib.Path(sys.argv[1]);"
        "assert extracted('egemaps', path, path.parent)['values'].any()"
    )
    command = [sys.executable, "-c", code, write_audio(tmp_path / "a.wav", voice(0))]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": str(tmp_path / "Études")}, cwd=REPOSITORY, check=True)
