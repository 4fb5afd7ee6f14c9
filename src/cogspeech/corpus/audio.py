"""Decode any audio or video file to mono float32."""

import math
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
import soxr

from cogspeech.corpus.records import Spans

BLOCK_SAMPLES = 1 << 16
STRAY_MP3_PACKETS = 2  # tags and padding at the ends of a whole file reach the decoder as bad packets


class AudioError(Exception):
    """One recording cannot be used. The message leaves out the file's name."""


def open_container(path: Path) -> av.container.InputContainer:
    # A playlist with an audio file's name must not make FFmpeg open a connection.
    container = av.open(str(path.absolute()), options={"protocol_whitelist": "file"}, metadata_errors="ignore")
    if not container.streams.audio:
        container.close()
        raise AudioError("no audio stream")
    return container


def mono_blocks(container: av.container.InputContainer, channel: int | None) -> Iterator[tuple[np.ndarray, int]]:
    """Blocks of one channel (counted from 1) or of the channels' mean, each with its sample rate."""
    stream = container.streams.audio[0]
    # Packed, not planar: PyAV cannot hand over eight or more planes.
    to_float = av.AudioResampler(format="flt", frame_size=BLOCK_SAMPLES)

    def converted(frame: av.AudioFrame | None) -> Iterator[tuple[np.ndarray, int]]:
        for block in to_float.resample(frame):
            samples = block.to_ndarray().reshape(block.samples, -1)
            if channel is not None and channel > samples.shape[1]:
                raise AudioError(f"corpus.channel is {channel}, but the file has only {samples.shape[1]}")
            yield samples.mean(axis=1) if channel is None else samples[:, channel - 1], block.sample_rate

    stray = 0
    for packet in container.demux(stream):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            frames, stray = [], stray + 1
            if container.format.name != "mp3" or stray > STRAY_MP3_PACKETS:
                raise
        for frame in frames:
            yield from converted(frame)
    yield from converted(None)


def within(block: np.ndarray, offset: int, rate: int, spans: Spans | None) -> np.ndarray:
    """The part of a block, which starts at sample `offset`, that lies in the spans."""
    if spans is None:
        return block
    edges = np.minimum(np.array(spans).reshape(-1, 2) * rate, offset + len(block)).round().astype(int) - offset
    return np.concatenate([block[:0], *(block[start:end] for start, end in edges.clip(0) if end > start)])


def decode(
    path: Path, sample_rate: int | None, channel: int | None = None, spans: Spans | None = None
) -> tuple[np.ndarray, int]:
    """The samples and their rate; None keeps the file's own. Resampling is librosa's default, soxr HQ."""
    samples = bytearray()  # grows in place, where joining blocks would need the memory twice
    resampler = None
    offset = kept = 0
    with open_container(path) as container:
        for block, rate in mono_blocks(container, channel):
            part = np.ascontiguousarray(within(block, offset, rate, spans))
            offset += len(block)
            kept += len(part)
            if sample_rate not in (None, rate):
                resampler = resampler or soxr.ResampleStream(rate, sample_rate, 1, quality="HQ")
                part = resampler.resample_chunk(part)
            samples += part.tobytes()
    if resampler is None or sample_rate is None:
        return np.frombuffer(samples, np.float32), rate
    samples += resampler.resample_chunk(np.zeros(0, np.float32), last=True).tobytes()
    samples += np.float32(0).tobytes()  # soxr rounds the length; librosa rounds it up
    return np.frombuffer(samples, np.float32)[: math.ceil(kept * sample_rate / rate)], sample_rate
