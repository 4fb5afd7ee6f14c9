"""Fill a folder with one file a recording: keep it, else take it from the store, else compute it."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from cogspeech.corpus.folder import folded
from cogspeech.errors import UserError, counted, listing
from cogspeech.features.feature import Feature, Machine, Settings
from cogspeech.features.files import FORMAT_VERSION, encode, feature_path, intact
from cogspeech.runtime import hardware, hub
from cogspeech.runtime.parallel import OTHER_CODE, cores, on_cluster, run_all
from cogspeech.runtime.store import Store, digest, library_version, remove_all_but, source_digest, write_atomically


@dataclass(frozen=True)
class Extractor:
    name: str
    function: str  # "module:name", called as function(job.source, settings, machine)
    libraries: tuple[str, ...]
    sources: tuple[str, ...]
    param: str | None = None  # the one that names its model

    def code(self) -> dict[str, str]:
        return {"source": source_digest(self.sources)} | {name: library_version(name) for name in self.libraries}


@dataclass(frozen=True)
class Job:
    id: str
    audio_sha256: str  # whose it is, for `cogspeech cache forget`
    content: Any  # what identifies the input in the key: never a path, a name or a time
    source: Any
    cost: float = 1.0


@dataclass(frozen=True)
class Tally:
    name: str
    computed: int
    reused: int

    def __str__(self) -> str:
        return f"{self.name}: {self.computed} computed, {self.reused} reused"


class JobsFailed(UserError):
    """Some recordings failed. The others' files are in place."""

    def __init__(self, name: str, faults: dict[str, str], total: int) -> None:
        self.faults = faults
        super().__init__(
            *listing(
                f"{name}: {len(faults)} of {counted(total, 'recording')} failed; the others are kept",
                (f"{id}: {fault}" for id, fault in faults.items()),
                f"All fail alike, so check the {name} settings in params.yaml."
                if len(faults) == total > 1 and len(set(faults.values())) == 1
                else "Fix them, or list their ids under corpus.exclude in params.yaml.",
            ).args
        )


def _entry(store: Store, extractor: Extractor, job: Job, key: str) -> Path:
    return feature_path(store.folder(job.audio_sha256), f"{extractor.name}-{key}")


def _compute(
    extractor: Extractor, code: dict[str, str], settings: Settings, job: Job, key: str, store: Store, threads: int
) -> str | None:
    """In a worker. Returns what went wrong with this recording, if anything did."""
    import numpy as np
    from threadpoolctl import threadpool_limits

    if extractor.code() != code:
        raise UserError(OTHER_CODE)
    entry = _entry(store, extractor, job, key)
    if intact(entry, key):  # a colleague got there meanwhile
        return None
    module, _, name = extractor.function.partition(":")
    function = getattr(import_module(f"cogspeech.{module}"), name)
    machine = Machine(hardware.devices()[0] if extractor.param else "cpu", threads)
    try:
        with threadpool_limits(1):  # the thread count would change the last bits
            feature = function(job.source, settings, machine)
    except UserError:
        raise
    except Exception as error:  # whatever one recording does to a library must not cost the others' work
        return str(error).strip().partition("\n")[0] or type(error).__name__
    if not all(np.isfinite(array).all() for array in feature.arrays.values() if array.dtype.kind == "f"):
        return "the values are not finite; the recording may be too short"
    public = {name: hub.public_name(value) if name == "model" else value for name, value in settings.items()}
    attrs = feature.attrs | {"feature": extractor.name, "settings": public, "code": code, "device": machine.device}
    if not intact(entry, key):  # the first writer wins
        store.write(entry, encode(Feature(feature.arrays, attrs), key))
    return None


def key_of(name: str, code: dict[str, str], settings: Settings, content: object) -> str:
    keyed = {key: hub.revision(value) if key == "model" else value for key, value in settings.items()}
    return digest([FORMAT_VERSION, name, code, keyed, content])


def _respell(folder: Path, jobs: Sequence[Job]) -> None:
    """On a disk that ignores letter case, the file of an id's old spelling would be kept and then tidied away."""
    names = {path.name for path in folder.iterdir()}
    wanted = {folded(path.name): path for job in jobs if (path := feature_path(folder, job.id)).name not in names}
    for name in names - {feature_path(folder, job.id).name for job in jobs}:
        if folded(name) in wanted:
            (folder / name).rename(wanted.pop(folded(name)))


def materialise(folder: Path, extractor: Extractor, settings: Settings, jobs: Sequence[Job], store: Store) -> Tally:
    code = extractor.code()
    keys = {job.id: key_of(extractor.name, code, settings, job.content) for job in jobs}
    folder.mkdir(parents=True, exist_ok=True)

    def settle(job: Job) -> bool:
        """Put the file in both the folder and the store, if either has it."""
        path, entry = feature_path(folder, job.id), _entry(store, extractor, job, keys[job.id])
        if content := intact(path, keys[job.id]):
            if not intact(entry, keys[job.id]):  # it came from `dvc pull`, or the entry is damaged
                store.write(entry, content)
        elif content := intact(entry, keys[job.id]):
            write_atomically(path, content)
        else:
            path.unlink(missing_ok=True)
        return content is not None

    _respell(folder, jobs)
    todo = [job for job in jobs if not settle(job)]
    workers = cores()
    if todo and extractor.param:
        hub.folder(settings["model"], extractor.param)  # one download, not one in each worker
        workers = workers if hardware.devices() == ["cpu"] else 1
    threads = 1 if on_cluster() else max(1, cores() // max(1, len(todo)))
    tasks = [(extractor, code, settings, job, keys[job.id], store, threads) for job in todo]
    outcomes = run_all(extractor.name, _compute, tasks, [job.cost for job in todo], workers)
    faults = {
        job.id: fault or "its file is not in the store; do the workers share this file system?"
        for job, fault in zip(todo, outcomes, strict=True)
        if not settle(job)
    }
    remove_all_but(folder, (feature_path(folder, job.id) for job in jobs))
    if faults:
        raise JobsFailed(extractor.name, faults, len(jobs))
    return Tally(extractor.name, len(todo), len(jobs) - len(todo))
