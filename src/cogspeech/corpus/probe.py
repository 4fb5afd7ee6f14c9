"""Decode a recording once to learn whether it can be used, and remember the answer by content."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from cogspeech.corpus.records import Spans
from cogspeech.runtime.code import code_of
from cogspeech.runtime.files import digest, file_digest
from cogspeech.runtime.parallel import run_all
from cogspeech.runtime.store import Store


@dataclass(frozen=True)
class Probe:
    sha256: str = ""
    fault: str | None = None
    samples_sha256: str = ""  # the same for the same sound in two lossless containers
    duration_s: float = 0.0  # of the spans, where there are any
    whole_s: float = 0.0
    sample_rate: int = 0
    channels: int = 0
    codec: str = ""
    repairs: dict[str, float] = field(default_factory=dict)
    speech: str = "unclear"
    has_pause: bool = True


def _measure(path: Path, sha256: str, channel: int | None, spans: Spans | None) -> Probe:
    from cogspeech.corpus.measure import measure  # numpy and PyAV, which a known file does not need

    return Probe(sha256, **measure(path, channel, spans))


def _recall(entry: Path) -> Probe | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        saved = json.loads(entry.read_bytes())
        if saved["checksum"] == digest(saved["probe"]):
            return Probe(**saved["probe"])
    return None


def probe_is_intact(entry: Path) -> bool:
    return _recall(entry) is not None


def probe_all(files: list[tuple[Path, Spans | None]], channel: int | None, store: Store | None) -> list[Probe]:
    code = code_of(["cogspeech.corpus.measure"])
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
