"""Signals that would break an extractor are repaired or refused, and ordinary ones are left alone."""

import os
import subprocess
import sys

import numpy as np
import opensmile
import pytest
import soundfile

from cogspeech.corpus import voice
from cogspeech.corpus.audio import decode
from cogspeech.corpus.probe import probe_all
from cogspeech.errors import UserError
from cogspeech.features.source import Source
from tests.corpus.test_audio import fault
from tests.sounds import RATE, REPOSITORY, make_corpus, read, speech, vowel

TIME = np.arange(8 * RATE) / RATE
NOISE = np.random.default_rng(0).normal(size=len(TIME))
PITCH, HNR, LEVEL = "F0semitoneFrom27.5Hz_sma3nz_amean", "HNRdBACF_sma3nz_amean", "equivalentSoundLevel_dBp"


def hum(hz):
    return sum(np.sin(2 * np.pi * k * hz * TIME) / k for k in (1, 2, 3, 5))


def heard(folder, samples):
    """The samples as an extractor gets them, and the corpus's notes."""
    soundfile.write(folder / "a.wav", samples, RATE, "FLOAT")
    (folder / "manifest.csv").write_text("path,speaker\na.wav,a\n")
    corpus = read(folder)
    return Source(folder / "a.wav", corpus.recordings[0].audio).decode(RATE)[0], " ".join(corpus.notes)


def egemaps(samples):
    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)
    return smile.process_signal(samples.astype(np.float32), RATE).iloc[0]


@pytest.mark.parametrize(
    ("gain", "added", "note", "columns"),
    [
        (0.2, 0.05, "DC offset", [PITCH, HNR, LEVEL]),
        (0.2, np.where(TIME > 4, 0.05, 0.02), "DC offset", [PITCH, HNR, LEVEL]),
        (1, 0.02 * hum(50.1), "hum", [PITCH, HNR, LEVEL]),
        (1, 0.05 * hum(59.95), "hum", [PITCH, HNR, LEVEL]),
        (1, 0.02 * hum(60) + 0.1, "hum", [PITCH, HNR, LEVEL]),
        (0.003, 0, "quiet", [PITCH, HNR]),
    ],
    ids=["offset", "a step in the offset", "50 Hz", "60 Hz", "hum and offset", "quiet"],
)
def test_after_repair_egemaps_is_that_of_the_clean_speech(tmp_path, gain, added, note, columns):
    clean = speech(1, 8)
    expected, spoilt = egemaps(clean * max(gain, 0.2))[columns], gain * clean + added
    samples, notes = heard(tmp_path, spoilt)
    assert note in notes
    assert abs(egemaps(spoilt)[columns] - expected).max() > 1.2
    assert abs(egemaps(samples)[columns] - expected).max() < 0.6


def test_the_demo_is_clear_speech_that_needs_no_repair():
    paths = sorted((REPOSITORY / "data" / "demo" / "audio").iterdir())[::4]
    probes = probe_all([(path, None) for path in paths], None, None)
    assert [(probe.repairs, probe.speech, probe.has_pause) for probe in probes] == [({}, "clear", True)] * 12


@pytest.mark.parametrize("samples", [speech(2, 8) + 0.01 * NOISE, vowel(10)], ids=["a noisy room", "a vowel at 200 Hz"])
def test_ordinary_sound_is_not_touched(tmp_path, samples):
    np.testing.assert_array_equal(heard(tmp_path, samples)[0], decode(tmp_path / "a.wav", RATE)[0])


@pytest.mark.parametrize(("right", "cancels"), [(-1.02, True), (-1, True), (-0.6, True), (1, False), (0, False)])
def test_channels_that_cancel_are_refused_until_one_is_chosen(tmp_path, right, cancels):
    soundfile.write(tmp_path / "a.wav", np.stack([speech(), right * speech()], 1), RATE, "FLOAT")
    assert ("Set corpus.channel" in (fault(tmp_path / "a.wav") or "")) == cancels
    assert fault(tmp_path / "a.wav", channel=1) is None


@pytest.mark.parametrize("scale", [8, 32_768, 2.0**31])
def test_floats_far_past_full_scale_are_refused_but_one_loud_knock_is_not(tmp_path, scale):
    soundfile.write(tmp_path / "a.wav", speech() * scale, RATE, "FLOAT")
    assert "1 is full scale" in fault(tmp_path / "a.wav")
    soundfile.write(tmp_path / "a.wav", np.append(speech(), [3.0, -3.0]), RATE, "FLOAT")
    assert fault(tmp_path / "a.wav") is None


@pytest.mark.parametrize(
    "sound",
    [0.1 * NOISE, 0.1 * NOISE * (np.sin(6 * TIME) > 0), 0.3 * np.sin(2000 * TIME), 0.1 * hum(50) + 0.002 * NOISE],
    ids=["white noise", "bursts", "a tone", "hum"],
)
def test_a_recording_without_speech_is_refused_in_a_corpus_of_speech(tmp_path, sound):
    make_corpus(tmp_path, train=4, test=0, sound=lambda index: speech(index) if index else sound)
    with pytest.raises(UserError, match=r"(?s)1 of 4 recordings.*r00\.wav: no speech"):
        read(tmp_path)


def test_a_corpus_of_vowels_is_read_and_has_no_pauses(tmp_path):
    make_corpus(tmp_path, train=8, test=0, sound=vowel)
    corpus = read(tmp_path)
    assert (len(corpus.recordings), corpus.is_speech) == (8, False)
    assert not any(recording.audio.has_pause for recording in corpus.recordings)


def test_a_pause_is_the_room_and_not_a_fading_voice():
    fading = vowel(3, 8) * 10 ** (-2.5 * TIME / 20)
    assert not voice.has_pause((fading + 1e-4 * NOISE).astype(np.float32))
    assert voice.has_pause((fading * (TIME < 7) + 0.01 * NOISE).astype(np.float32))


def test_onnx_runtime_is_told_not_to_report_before_it_is_imported():
    code = (
        "import os, sys\n"
        "sys.addaudithook(lambda event, arguments: event == 'import' and arguments[0] == 'onnxruntime'"
        " and sys.exit(os.environ.get('ORT_DISABLE_TELEMETRY') != '1'))\n"
        "from cogspeech.corpus import measure, voice\n"
        "voice._model()\n"
        "sys.exit(1)\n"
    )
    assert subprocess.run([sys.executable, "-c", code], env=os.environ | {"ORT_DISABLE_TELEMETRY": "0"}).returncode == 0
