import av
import librosa
import numpy as np
import pytest
import soundfile

from cogspeech.corpus import probe
from cogspeech.corpus.audio import decode
from cogspeech.corpus.probe import probe_all
from cogspeech.runtime.store import Store
from tests.sounds import RATE, REAL_SPEECH, needs_real_speech, voice, write_audio

FORMATS = ["wav", "flac", "mp3", "ogg", "opus", "m4a", "aiff", "mka", "webm"]


def fault(path, channel=None, spans=None):
    return probe_all([(path, spans)], channel, None)[0].fault


@pytest.mark.parametrize(
    ("rate", "subtype", "channels"), [(8000, "PCM_U8", 1), (44_100, "PCM_24", 2), (96_000, "FLOAT", 8)]
)
def test_decoding_equals_librosa(tmp_path, rate, subtype, channels):
    samples = np.stack([voice(seed, 2.013, rate) for seed in range(channels)], 1)
    soundfile.write(tmp_path / "a.wav", samples, rate, subtype)
    expected, _ = librosa.load(tmp_path / "a.wav", sr=22_050)
    np.testing.assert_allclose(decode(tmp_path / "a.wav", 22_050)[0], expected, atol=1e-5)


def test_a_channel_and_spans_select_those_samples(tmp_path):
    left, right = voice(0, 9), voice(1, 9)
    soundfile.write(tmp_path / "a.wav", np.stack([left, right], 1), RATE, "FLOAT")
    found, _ = decode(tmp_path / "a.wav", None, channel=2, spans=((1, 5), (8.5, 100)))
    np.testing.assert_array_equal(found, np.concatenate([right[RATE : 5 * RATE], right[int(8.5 * RATE) :]]))
    assert "has only 2" in fault(tmp_path / "a.wav", channel=3)
    assert "participant's speech is too short" in fault(tmp_path / "a.wav", spans=((1, 1.2),))


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_whole_file_passes_and_half_of_one_does_not(tmp_path, suffix):
    codec = "libopus" if suffix in ("ogg", "opus", "mka", "webm") else None
    path = write_audio(tmp_path / f"a.{suffix}", voice(0, 6, 48_000), 48_000, codec)
    assert fault(path) is None
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "cut off" in fault(path)


@pytest.mark.parametrize("with_sound", [True, False])
def test_a_video_gives_its_sound(tmp_path, with_sound):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        video = container.add_stream("mpeg4", rate=5, width=32, height=32)
        if with_sound:
            audio = container.add_stream("aac", rate=RATE, layout="mono")
            frame = av.AudioFrame.from_ndarray(voice(0, 2)[None], format="flt", layout="mono")
            frame.sample_rate = RATE
            container.mux(audio.encode(frame) + audio.encode(None))
        for _ in range(15):
            container.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "rgb24")))
        container.mux(video.encode(None))
    assert fault(tmp_path / "a.mp4") == (None if with_sound else "no audio stream")


def test_a_recording_past_the_limit_is_refused_undecoded(tmp_path, monkeypatch):
    soundfile.write(tmp_path / "a.wav", np.zeros(7300 * 100, np.int16), 100)
    monkeypatch.setattr("cogspeech.corpus.measure.channel_blocks", lambda *_: pytest.fail("decoded"))
    assert fault(tmp_path / "a.wav") == "longer than the limit of 2 hours"


def test_samples_that_are_not_numbers_are_refused(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.append(voice(0), np.nan), RATE, "FLOAT")
    assert "not numbers" in fault(tmp_path / "a.wav")


def test_an_unchanged_file_is_not_decoded_again(tmp_path, monkeypatch):
    store, path = Store(tmp_path / "store"), write_audio(tmp_path / "a.wav", voice(0))
    first = probe_all([(path, None)], None, store)
    monkeypatch.setattr(probe, "_measure", lambda *_: pytest.fail("decoded"))
    assert probe_all([(path.rename(tmp_path / "b.wav"), None)], None, store) == first


@needs_real_speech
def test_every_real_container_decodes_and_none_passes_when_halved(tmp_path):
    paths = [path for path in (REAL_SPEECH / "containers").iterdir() if path.suffix != ".txt"]
    assert len(paths) >= 9
    for path in paths:
        assert fault(path) is None, path
        (tmp_path / path.name).write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        assert "cut off" in fault(tmp_path / path.name), path


def test_padding_after_a_whole_mp3_is_not_damage(tmp_path):
    path = write_audio(tmp_path / "a.mp3", voice(0, 3))
    expected, _ = decode(path, None)
    path.write_bytes(path.read_bytes() + b"LYRICSBEGIN" + b"words " * 50)
    assert fault(path) is None
    np.testing.assert_array_equal(decode(path, None)[0], expected)
