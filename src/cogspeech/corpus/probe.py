"""Decode a recording once to learn whether it can be used, and remember the answer by content."""

import hashlib
import json
import struct
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from cogspeech.corpus.records import Spans
from cogspeech.parallel import run_all
from cogspeech.store import Store, digest, file_digest, library_version, source_digest

SHORTEST_S = 0.5
LONGEST_S = 2 * 3600
SILENT_PEAK = 1e-4  # -80 dB of full scale
MISSING_S = 0.25  # codecs pad and trim by less than this
OGG_PAGE_BYTES = 65_307  # the largest that the format allows
TOO_LONG = f"longer than the limit of {LONGEST_S // 3600} hours"


@dataclass(frozen=True)
class Probe:
    sha256: str = ""
    fault: str | None = None
    samples_sha256: str = ""  # the same for the same sound in two lossless containers
    duration_s: float = 0.0
    sample_rate: int = 0
    channels: int = 0
    codec: str = ""


def _wav_is_cut(path: Path) -> bool:
    """FFmpeg shortens a wav's stated length to what is there, so read the data chunk's own size."""
    size = path.stat().st_size
    with path.open("rb") as file:
        if file.read(12)[:4] != b"RIFF":
            return False
        while len(header := file.read(8)) == 8:
            name, length = struct.unpack("<4sI", header)
            if name == b"data":  # recorders that stream write a length near 2**31 or 2**32 instead
                return bool(size < file.tell() + length - 1 and length < 0x7FFF0000)
            file.seek(length + length % 2, 1)
    return False


def _ogg_is_cut(path: Path) -> bool:
    """An Ogg file states no length, but a whole one ends with a whole page."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - OGG_PAGE_BYTES))
        tail = file.read()
    page = tail[tail.rfind(b"OggS\0") :]
    return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])


def _measure(path: Path, sha256: str, channel: int | None, spans: Spans | None) -> Probe:
    import av
    import numpy as np

    from cogspeech.corpus.audio import AudioError, mono_blocks, open_container, within

    sound = hashlib.sha256()
    total = kept = rate = 0
    low, high = np.inf, -np.inf
    try:
        with open_container(path) as container:
            stream, kind = container.streams.audio[0], container.format.name
            stated_s = float(stream.duration * stream.time_base) if stream.duration and stream.time_base else 0.0
            if not stated_s and len(container.streams) == 1:
                stated_s = (container.duration or 0) / av.time_base
            # These lengths are guesses from the bit rate. An mp3 that states one also states a start time.
            if kind in ("aac", "amr", "ac3") or (kind == "mp3" and not stream.start_time):
                stated_s = 0.0
            if stated_s > LONGEST_S:
                raise AudioError(TOO_LONG)
            for block, rate in mono_blocks(container, channel):
                part = within(block, total, rate, spans)
                total, kept = total + len(block), kept + len(part)
                if total > LONGEST_S * rate:
                    raise AudioError(TOO_LONG)
                if not np.isfinite(part).all():
                    raise AudioError("holds samples that are not numbers")
                low, high = part.min(initial=low), part.max(initial=high)
                sound.update(part.tobytes())
            channels, codec = stream.codec_context.channels, stream.codec_context.name
        decoded_s, kept_s = total / (rate or 1), kept / (rate or 1)
        if stated_s - decoded_s > MISSING_S:
            raise AudioError(f"cut off: it holds {decoded_s:.1f} s of its stated {stated_s:.1f} s")
        if (kind == "wav" and _wav_is_cut(path)) or (kind == "ogg" and _ogg_is_cut(path)):
            raise AudioError(f"cut off after {decoded_s:.1f} s")
        if kept_s < SHORTEST_S:
            what = "the participant's speech is " if spans is not None else ""
            raise AudioError(f"{what}too short ({kept_s:.2f} s; the least is {SHORTEST_S} s)")
        if high - low < 2 * SILENT_PEAK:
            raise AudioError("silent" + (" (try corpus.channel)" if channels > 1 else ""))
    except AudioError as error:
        return Probe(sha256, str(error))
    except (av.FFmpegError, ValueError):
        return Probe(sha256, "cannot be decoded: it is damaged, cut off or not audio")
    return Probe(sha256, None, sound.hexdigest(), kept_s, rate, channels, codec)


def _recall(entry: Path) -> Probe | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        saved = json.loads(entry.read_bytes())
        if saved["checksum"] == digest(saved["probe"]):
            return Probe(**saved["probe"])
    return None


def probe_is_intact(entry: Path) -> bool:
    return _recall(entry) is not None


def probe_all(files: list[tuple[Path, Spans | None]], channel: int | None, store: Store | None) -> list[Probe]:
    code = [source_digest(["corpus/audio.py", "corpus/probe.py"]), library_version("av")]
    probes: dict[int, Probe] = {}
    todo: dict[int, tuple[Path, str, int | None, Spans | None]] = {}

    def entry(store: Store, sha256: str, spans: Spans | None) -> Path:
        return store.folder(sha256) / f"probe-{digest([code, channel, spans])}.json"

    for index, (path, spans) in enumerate(files):
        try:
            sha256 = file_digest(path)
        except OSError as error:
            missing = isinstance(error, FileNotFoundError)
            probes[index] = Probe(fault="no such file" if missing else f"cannot be read ({error.strerror})")
            continue
        if path.stat().st_size == 0:
            probes[index] = Probe(sha256, "empty file")
        elif store and (known := _recall(entry(store, sha256, spans))):
            probes[index] = known
        else:
            todo[index] = (path.absolute(), sha256, channel, spans)

    costs = [task[0].stat().st_size for task in todo.values()]
    for index, probe in zip(todo, run_all("checking audio", _measure, list(todo.values()), costs), strict=True):
        probes[index] = probe
        if store and not probe.fault:
            saved = {"probe": asdict(probe), "checksum": digest(asdict(probe))}
            store.write(entry(store, probe.sha256, files[index][1]), json.dumps(saved).encode())
    return [probes[index] for index in range(len(files))]
