"""A file is heard on its own clock, with every track, and whole or not at all."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import correlate

from cogspeech.corpus.audio import decode
from cogspeech.corpus.probe import probe_all
from tests.corpus.test_audio import fault
from tests.sounds import RATE, speech, write_audio

PACKET = 320


def write_tracks(path, tracks, codec="pcm_f32le", video_s=0, options=None):
    """Each track is a list of (start in seconds, samples)."""
    with av.open(str(path), "w", options=options or {}) as container:
        streams = [container.add_stream(codec, rate=RATE, layout="mono") for _ in tracks]
        video = container.add_stream("mpeg4", rate=5, width=32, height=32) if video_s else None
        for stream, pieces in zip(streams, tracks, strict=True):
            for start_s, samples in pieces:
                for offset in range(0, len(samples), PACKET):
                    frame = av.AudioFrame.from_ndarray(samples[None, offset : offset + PACKET], "flt", "mono")
                    frame.sample_rate, frame.time_base = RATE, Fraction(1, RATE)
                    frame.pts = round(start_s * RATE) + offset
                    container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
        for _ in range(5 * video_s):
            container.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "rgb24")))
        container.mux(video.encode(None) if video else [])
    return path


def seconds(path):
    (probe,) = probe_all([(path, None)], None, None)
    assert probe.fault is None
    return probe.duration_s


def found_at_s(samples, piece):
    return correlate(samples, piece, "valid").argmax() / RATE


@settings(max_examples=25)
@given(
    st.lists(
        st.lists(st.tuples(st.just(0) | st.integers(6, 250), st.integers(1, 60)), min_size=1, max_size=3),
        min_size=1,
        max_size=2,
    )
)
def test_every_sample_of_every_track_lies_where_its_timestamp_says(tmp_path_factory, layouts):
    tracks, expected = [], np.zeros((len(layouts), 1000 * PACKET), np.float32)
    end = 0
    for row, layout in zip(expected, layouts, strict=True):
        tracks.append([])
        position = 0
        for gap, length in layout:  # in packets
            start, position = position + gap * PACKET, position + (gap + length) * PACKET
            row[start:position] = speech(len(tracks))[RATE : RATE + length * PACKET]
            tracks[-1].append((start / RATE, row[start:position]))
        end = max(end, position)
    path = write_tracks(tmp_path_factory.getbasetemp() / "timeline.mka", tracks)
    np.testing.assert_allclose(decode(path, None)[0], expected.mean(0)[:end], atol=1e-6)
    last = decode(path, None, channel=len(tracks))[0]
    np.testing.assert_array_equal(last, expected[-1, :end])


@pytest.mark.parametrize("name", ["a.webm", "a.mka", "a.mp4"])
def test_a_late_start_and_a_gap_are_silence_and_spans_count_them(tmp_path, name):
    first, second = speech(1, 2), speech(2, 2)
    path = write_tracks(tmp_path / name, [[(1.5, first), (6, second)]], "libopus")
    assert seconds(path) == pytest.approx(8, abs=0.05)
    samples, _ = decode(path, RATE)
    assert (found_at_s(samples, first), found_at_s(samples, second[:RATE])) == pytest.approx((1.5, 6), abs=0.03)
    assert found_at_s(decode(path, RATE, spans=((5.5, 8),))[0], second[:RATE]) == pytest.approx(0.5, abs=0.03)


def test_packets_that_were_never_sent_leave_the_rest_in_place_to_the_sample(tmp_path):
    whole = write_tracks(tmp_path / "whole.webm", [[(0, speech(1, 6))]], "libopus")
    with av.open(str(whole)) as source, av.open(str(tmp_path / "a.webm"), "w") as copy:
        stream = copy.add_stream_from_template(source.streams.audio[0])
        for packet in source.demux():
            if packet.size and not 2000 < packet.pts < 3000:
                packet.stream = stream
                copy.mux(packet)
    found, expected = (decode(path, None)[0] for path in (tmp_path / "a.webm", whole))
    np.testing.assert_allclose(found[-96_000:], expected[-96_000:], atol=2e-3)
    assert len(found) == len(expected)


def test_a_broadcast_clock_is_no_late_start(tmp_path):
    assert seconds(write_tracks(tmp_path / "a.ts", [[(40_000, speech())]], "aac")) == pytest.approx(4, abs=0.15)


def test_a_gap_past_the_limit_is_refused(tmp_path):
    path = write_tracks(tmp_path / "a.mka", [[(0, speech()), (10**6, speech())]], options={"live": "1"})
    assert "longer than the limit" in fault(path)


def test_each_track_is_a_channel(tmp_path):
    path = write_tracks(tmp_path / "a.mp4", [[(0, speech(1))], [(0, speech(2))]], "aac", video_s=4)
    for channel, expected in [(1, speech(1)), (2, speech(2)), (None, (speech(1) + speech(2)) / 2)]:
        assert np.corrcoef(decode(path, RATE, channel)[0][: 4 * RATE], expected)[0, 1] > 0.95
    assert "has only 2" in fault(path, channel=3)


@pytest.mark.parametrize("rates", [[RATE] * 5, [44_100, 22_050], [RATE, 48_000]])
def test_joined_mp3_files_are_read_whole_whatever_their_rates(tmp_path, rates):
    parts = [
        write_audio(tmp_path / "part.mp3", speech(n, 2, rate), rate).read_bytes() for n, rate in enumerate(rates, 1)
    ]
    (tmp_path / "a.mp3").write_bytes(b"".join(parts))
    assert 2 * len(rates) <= seconds(tmp_path / "a.mp3") < 2.15 * len(rates)
    samples, last = decode(tmp_path / "a.mp3", RATE)[0], speech(len(rates), 1.5)
    start = round(found_at_s(samples, last) * RATE)
    assert np.corrcoef(samples[start : start + len(last)], last)[0, 1] > 0.9


def test_mono_may_become_stereo(tmp_path):
    soundfile.write(tmp_path / "b.mp3", np.stack([speech(2, 2)] * 2, 1), RATE)
    (tmp_path / "a.mp3").write_bytes(
        write_audio(tmp_path / "a.mp3", speech(1, 2)).read_bytes() + (tmp_path / "b.mp3").read_bytes()
    )
    assert found_at_s(decode(tmp_path / "a.mp3", RATE)[0], speech(2, 1.5)) == pytest.approx(2.2, abs=0.2)


CONTAINERS = {
    **dict.fromkeys(["wav", "w64", "caf", "avi", "mkv", "mov"], "pcm_s16le"),
    **dict.fromkeys(["aiff", "au"], "pcm_s16be"),
    **dict.fromkeys(["webm", "ogg"], "libopus"),
    "flac": "flac",
    "m4a": "aac",
}


@pytest.mark.parametrize("suffix", CONTAINERS)
def test_a_file_that_is_shorter_or_longer_than_it_says_is_read_whole_or_refused(tmp_path, suffix):
    video_s = 9 if suffix in ("avi", "mkv", "mov") else 0  # the picture outlasts the sound
    path = write_tracks(tmp_path / f"a.{suffix}", [[(0, speech(1, 6))]], CONTAINERS[suffix], video_s)
    whole = path.read_bytes()
    assert seconds(path) == pytest.approx(6, abs=0.1)
    path.write_bytes(whole[: len(whole) // 2])
    assert "cut off" in fault(path)
    path.write_bytes(whole * 2)
    assert fault(path) or seconds(path) == pytest.approx(12, abs=0.2)


@pytest.mark.parametrize("form", ["WAV", "RF64", "W64", "CAF", "AIFF"])
def test_sound_behind_the_stated_end_is_not_dropped_and_a_tag_is_no_sound(tmp_path, form):
    path = tmp_path / "a.wav"
    soundfile.write(path, speech(1, 2), RATE, "PCM_16", format=form)
    whole = path.read_bytes()
    for tail in (b"", b"TAG" + b"x" * 125, bytes(20_000)):
        path.write_bytes(whole + tail)
        assert seconds(path) == pytest.approx(2, abs=0.7)
    path.write_bytes(whole + (speech(2, 2) * 32_767).astype("<i2").tobytes())
    assert "longer than its header says" in (fault(path) or "") or seconds(path) == 4


@pytest.mark.parametrize("length", [0, 0xFFFFFFFF])
def test_a_wav_whose_header_was_never_finished_is_read_whole(tmp_path, length):
    content = bytearray(write_audio(tmp_path / "a.wav", speech()).read_bytes())
    struct.pack_into("<I", content, content.index(b"data") + 4, length)
    (tmp_path / "a.wav").write_bytes(content)
    assert seconds(tmp_path / "a.wav") == 4
