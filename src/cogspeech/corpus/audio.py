"""Decode any audio or video file to mono float32, on the file's own timeline."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

import av
import numpy as np
import soxr

from cogspeech.corpus.records import LONGEST_S, TOO_LONG, Spans

BLOCK_SAMPLES = 1 << 16
STRAY_MP3_PACKETS = 2  # padding at the ends of a whole file reaches the decoder as bad packets
MP3_TAG = re.compile(rb"ID3[\x02-\x04]\x00|APETAGEX|^TAG")  # so does each tag between files that were joined
GAP_S = 0.1  # timestamps jitter by less than this
# Formats that stamp each packet with its time. Broadcast formats start their clock anywhere.
COUNTED_FROM_ZERO = {"matroska", "mov", "avi", "ogg", "flv", "asf", "nut"}
COUNTED_FROM_THE_START = {"mpegts", "mpeg"}
Container = av.container.InputContainer


class AudioError(Exception):
    """One recording cannot be used. The message leaves out the file's name."""


def open_container(path: Path) -> Container:
    # A playlist with an audio file's name must not make FFmpeg open a connection.
    container = av.open(str(path.absolute()), options={"protocol_whitelist": "file"}, metadata_errors="ignore")
    if not container.streams.audio:
        container.close()
        raise AudioError("no audio stream")
    return container


def format_of(container: Container) -> str:
    return container.format.name.partition(",")[0]


def origin_s(container: Container) -> float:
    """The timestamp at which a player's clock shows zero."""
    return 0.0 if format_of(container) in COUNTED_FROM_ZERO else (container.start_time or 0) / av.time_base


def _frames(container: Container, track: int) -> Iterator[av.AudioFrame]:
    stray = 0
    for packet in container.demux(container.streams.audio[track]):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            stray += not MP3_TAG.search(bytes(packet))
            if format_of(container) != "mp3" or stray > STRAY_MP3_PACKETS:
                raise


def _stretches(container: Container, track: int) -> Iterator[av.AudioFrame | float]:
    """Long frames of one rate and layout each, and the seconds of every gap between them."""
    is_stamped = format_of(container) in COUNTED_FROM_ZERO | COUNTED_FROM_THE_START
    tick_s = float(container.streams.audio[track].time_base or 0)
    expected_s, last_s = origin_s(container), -math.inf
    queue, form = av.AudioFifo(), None
    for frame in _frames(container, track):
        gap_s = 0.0
        if is_stamped and frame.pts is not None:
            stamp_s = frame.pts * tick_s
            if stamp_s < last_s - GAP_S:  # files were joined, and the clock starts again
                expected_s = stamp_s
            elif stamp_s - expected_s > GAP_S:
                gap_s, frame_s = stamp_s - expected_s, frame.samples / frame.sample_rate
                if abs(math.remainder(gap_s, frame_s)) <= tick_s:  # whole packets are missing, and stamps are rounded
                    gap_s -= math.remainder(gap_s, frame_s)
                expected_s += gap_s
            last_s = stamp_s
        previous, form = form, (frame.sample_rate, frame.layout, frame.format.name)
        if gap_s or form != previous or queue.samples >= BLOCK_SAMPLES:
            yield from filter(None, [queue.read(), gap_s])
            queue = av.AudioFifo()
        expected_s += frame.samples / frame.sample_rate
        frame.pts = None
        queue.write(frame)
    yield from filter(None, [queue.read()])


def _track(path: Path, track: int, rate: int, channels: int) -> Iterator[np.ndarray]:
    """(samples, channels) pieces, at one rate and width whatever changes within the file."""
    resampler, source_rate = None, rate
    # Packed, not planar: PyAV cannot hand over eight or more planes.
    to_float: dict[tuple[int, str, str], av.AudioResampler] = defaultdict(lambda: av.AudioResampler(format="flt"))

    def rest() -> list[np.ndarray]:
        return [resampler.resample_chunk(np.zeros((0, channels), np.float32), last=True)] if resampler else []

    with open_container(path) as container:
        for stretch in _stretches(container, track):
            if isinstance(stretch, float):
                if stretch > LONGEST_S:
                    raise AudioError(TOO_LONG)
                yield from rest()
                resampler, source_rate = None, rate
                yield np.broadcast_to(np.float32(0), (round(stretch * rate), channels))
                continue
            if stretch.sample_rate != source_rate:
                yield from rest()
                source_rate = stretch.sample_rate
                resampler = soxr.ResampleStream(source_rate, rate, channels) if source_rate != rate else None
            for frame in to_float[stretch.sample_rate, stretch.layout.name, stretch.format.name].resample(stretch):
                samples = frame.to_ndarray().reshape(frame.samples, -1)
                if samples.shape[1] != channels:
                    samples = samples.mean(1, keepdims=True).repeat(channels, 1)
                yield resampler.resample_chunk(samples) if resampler else samples
    yield from rest()


def _in_blocks(pieces: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    waiting: list[np.ndarray] = []
    room = BLOCK_SAMPLES
    for piece in pieces:
        while len(piece) >= room:
            yield np.concatenate([*waiting, piece[:room]])
            piece, waiting, room = piece[room:], [], BLOCK_SAMPLES
        waiting.append(piece)
        room -= len(piece)
    if room < BLOCK_SAMPLES:
        yield np.concatenate(waiting)


def channel_blocks(path: Path, channel: int | None) -> Iterator[tuple[np.ndarray, int]]:
    """(samples, channels) blocks of every track side by side, or of one channel, with their sample rate.

    Channels are counted from 1, and on through the tracks.
    """
    forms: dict[int, tuple[int, int]] = {}
    with open_container(path) as container:
        for track, stream in enumerate(container.streams.audio):
            if channel and channel <= sum(width for _, width in forms.values()):
                break
            if not (stream.codec_context and stream.codec_context.sample_rate):
                remedy = "Pick a channel before it with corpus.channel" if track else "Export it as WAV"
                raise AudioError(f"audio track {track + 1} cannot be decoded. {remedy}")
            forms[track] = stream.codec_context.sample_rate, stream.codec_context.channels
    widths = [width for _, width in forms.values()]
    if channel and channel > sum(widths):
        raise AudioError(f"corpus.channel is {channel}, but the file has only {sum(widths)}")
    rate = max(rate for rate, _ in forms.values())
    tracks = [_in_blocks(_track(path, track, rate, width)) for track, width in enumerate(widths)]
    for parts in zip_longest(*tracks, fillvalue=np.zeros((0, 1), np.float32)):
        block = parts[0]
        if len(parts) > 1:
            block = np.zeros((max(map(len, parts)), sum(widths)), np.float32)
            for part, end, width in zip(parts, np.cumsum(widths), widths, strict=True):
                block[: len(part), end - width : end] = part
        yield block[:, channel - 1 : channel] if channel else block, rate


def mixed(block: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(block[:, 0]) if block.shape[1] == 1 else block.mean(axis=1)


def within(block: np.ndarray, offset: int, rate: int, spans: Spans | None) -> np.ndarray:
    """The part of a block, which starts at sample `offset`, that lies in the spans."""
    if spans is None:
        return block
    edges = np.minimum(np.array(spans).reshape(-1, 2) * rate, offset + len(block)).round().astype(int) - offset
    return np.concatenate([block[:0], *(block[start:end] for start, end in edges.clip(0) if end > start)])


def resampled(blocks: Iterator[tuple[np.ndarray, int]], sample_rate: int | None) -> tuple[np.ndarray, int]:
    """Mono blocks as one array, and its rate; None keeps their own. Resampling is librosa's default, soxr HQ."""
    samples = bytearray()  # grows in place, where joining blocks would need the memory twice
    resampler = None
    count = rate = 0
    for block, rate in blocks:
        count += len(block)
        if sample_rate not in (None, rate):
            resampler = resampler or soxr.ResampleStream(rate, sample_rate, 1, quality="HQ")
            block = resampler.resample_chunk(block)
        samples += block.tobytes()
    if resampler is None or sample_rate is None:
        return np.frombuffer(samples, np.float32), rate
    samples += resampler.resample_chunk(np.zeros(0, np.float32), last=True).tobytes()
    samples += np.float32(0).tobytes()  # soxr rounds the length; librosa rounds it up
    return np.frombuffer(samples, np.float32)[: math.ceil(count * sample_rate / rate)], sample_rate


def decode(
    path: Path, sample_rate: int | None, channel: int | None = None, spans: Spans | None = None
) -> tuple[np.ndarray, int]:
    blocks = enumerate(channel_blocks(path, channel))
    heard = ((mixed(within(block, index * BLOCK_SAMPLES, rate, spans)), rate) for index, (block, rate) in blocks)
    return resampled(heard, sample_rate)
