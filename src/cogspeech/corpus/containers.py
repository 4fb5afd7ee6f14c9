"""Whether a file holds what it says. FFmpeg reads one that is cut short, or has more behind its end, without a word."""

import re
import struct
from dataclasses import dataclass
from pathlib import Path

import av

from cogspeech.corpus.audio import AudioError, Container, format_of, open_container

MISSING_S = 0.25  # codecs pad and trim by less than this
LAST_PICTURE_S = 1.0  # it need not say how long it lasts
OGG_PAGE_BYTES = 65_307  # the largest that the format allows
LENGTH_IS_A_GUESS = ("aac", "amr", "ac3", "avi", "caf", "w64")  # FFmpeg makes it from the size of the file
PADDING_BYTES = 4096  # what recorders leave after the last chunk
UNSTATED = (0x7FFF0000, 1 << 32)  # recorders that stream write a length in this range
CUT_OFF = "cut off: {}. Copy it again, or export it from an audio editor"
TOO_MUCH = (
    "longer than its header says, as when files are joined end to end or a recorder stops abruptly. "
    "Export it again from an audio editor, and check its length"
)


@dataclass(frozen=True)
class Chunks:
    """A format that is a row of named chunks, each with its length."""

    first: int  # where the row starts
    header: str  # for struct: a name and a length, in either order
    sound: bytes
    alignment: int = 1
    counts_header: bool = False


CHUNKED = {
    b"RIFF....WAVE": Chunks(12, "<4sI", b"data", 2),
    b"(?:RF|BW)64....WAVE": Chunks(12, "<4sI", b"data", 2),
    b"RIFX....WAVE": Chunks(12, ">4sI", b"data", 2),
    b"RIFF....AVI ": Chunks(0, "<4sI", b"RIFF", 2),
    b"FORM....AIF[FC]": Chunks(12, ">4sI", b"SSND", 2),
    b"riff": Chunks(40, "<4s12xQ", b"data", 8, counts_header=True),
    b"caff": Chunks(8, ">4sq", b"data"),
    b"....ftyp": Chunks(0, ">I4s", b"mdat", counts_header=True),
}
ANOTHER_FILE = re.compile(b"|".join(CHUNKED), re.DOTALL)


def _check_chunks(path: Path) -> None:
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(36)
        chunks = next((form for magic, form in CHUNKED.items() if re.match(magic, head, re.DOTALL)), None)
        if chunks is None:
            return
        header_bytes, position, past_sound = struct.calcsize(chunks.header), chunks.first, False
        while position + header_bytes <= size:
            file.seek(position)
            start = file.read(32)
            name, length = sorted(struct.unpack_from(chunks.header, start), key=lambda field: isinstance(field, int))
            is_named = re.fullmatch(rb"[ -~]{4}", name)
            if past_sound and ANOTHER_FILE.match(start):
                raise AudioError(TOO_MUCH)
            if chunks.sound == b"mdat" and length == 1:  # the real length follows, in 64 bits
                (length,) = struct.unpack_from(">Q", start, 8)
            elif name == chunks.sound and head[12:16] == b"ds64":
                (length,) = struct.unpack_from("<Q", head, 28)
            elif name == chunks.sound and not past_sound and (length <= 0 or UNSTATED[0] <= length < UNSTATED[1]):
                return  # it lasts to the end of the file
            end = position + length + (0 if chunks.counts_header else header_bytes)
            if name == chunks.sound and end > size + 1:
                raise AudioError(CUT_OFF.format(f"it has {size} of its stated {end} bytes"))
            if not is_named or not position < end <= size + 1:
                file.seek(position)
                if past_sound and not _is_padding(file.read(1 << 20)) and chunks.sound != b"mdat":
                    raise AudioError(TOO_MUCH)
                return
            past_sound |= name == chunks.sound
            position = end + -end % chunks.alignment


def _is_padding(rest: bytes) -> bool:
    is_tag = re.match(rb"(?s).?(ID3|id3 |TAG|APETAGEX|LIST)", rest)  # some writers leave out a chunk's pad byte
    return bool(is_tag) or len(rest.strip(b"\0")) < PADDING_BYTES


def _ogg_is_cut(path: Path) -> bool:
    """An Ogg file states no length, but a whole one ends with a whole page."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - OGG_PAGE_BYTES))
        tail = file.read()
    page = tail[tail.rfind(b"OggS\0") :]
    return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])


def _mp3_states_its_length(path: Path) -> bool:
    """It does in a Xing header, unless that is the header of the first of several files that were joined."""
    with path.open("rb") as file:
        tag = file.read(10)
        start = 10 + sum(byte << 7 * i for i, byte in enumerate(tag[:5:-1])) if tag.startswith(b"ID3") else 0
        file.seek(start)
        header = re.search(rb"(?s)(?:Xing|Info).{8}(.{4})|VBRI.{6}(.{4})", file.read(2048))
    return bool(header and path.stat().st_size - start < 1.05 * int.from_bytes(header[1] or header[2]))


def stated_s(container: Container) -> float:
    """When the file says that its sound ends, or 0."""
    kind, streams = format_of(container), container.streams.audio
    if kind in LENGTH_IS_A_GUESS or (kind == "mp3" and not _mp3_states_its_length(Path(container.name))):
        return 0.0
    stream = streams[0]
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0.0


def _last_packet_s(container: Container) -> float:
    packets = (packet for packet in container.demux() if packet.pts is not None and packet.time_base)
    return max((float(((p.pts or 0) + (p.duration or 0)) * (p.time_base or 0)) for p in packets), default=0.0)


def check_length(path: Path, decoded_s: float) -> None:
    with open_container(path) as container:
        kind, promised_s = format_of(container), stated_s(container)
        whole_s = (container.duration or 0) / av.time_base
        # Matroska states one length for all of its tracks, and the picture may outlast the sound.
        if kind == "matroska" and not promised_s and whole_s - decoded_s > MISSING_S:
            promised_s = whole_s if whole_s - _last_packet_s(container) > LAST_PICTURE_S else 0.0
    if promised_s - decoded_s > MISSING_S:
        raise AudioError(CUT_OFF.format(f"it holds {decoded_s:.1f} s of its stated {promised_s:.1f} s"))
    if kind == "ogg" and _ogg_is_cut(path):
        raise AudioError(CUT_OFF.format(f"it stops after {decoded_s:.1f} s"))
    _check_chunks(path)
