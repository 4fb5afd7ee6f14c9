"""`cogspeech cache`: look at the store, check it, and remove things from it."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from cogspeech.corpus.folder import folded
from cogspeech.corpus.probe import probe_is_intact
from cogspeech.corpus.records import Recording, load_corpus
from cogspeech.errors import UserError, counted
from cogspeech.features.files import SUFFIX, intact, stated
from cogspeech.store import TEMPORARY, Store, file_digest
from cogspeech.study import Study

ABANDONED_S = 3600  # a younger temporary file may be a colleague's write in progress


def size_of(paths: Iterable[Path]) -> str:
    sizes = [path.stat().st_size for path in paths]
    return f"{counted(len(sizes), 'file')}, {sum(sizes) / 1e6:.1f} MB"


def _files(store: Store) -> list[Path]:
    return sorted(store.root.glob("*/*/*"))


def _kind(entry: Path) -> str:
    return "temporary" if entry.suffix == TEMPORARY else entry.stem.rpartition("-")[0]


def _key(entry: Path) -> str:
    return entry.stem.rpartition("-")[2]


def _own_files(study: Study) -> list[Path]:
    return sorted(
        path for part in ("features", "embeddings") for path in (study.artifacts.root / part).rglob(f"*{SUFFIX}")
    )


def _recordings(study: Study) -> list[Recording]:
    return load_corpus(study.artifacts.corpus).recordings


def info(study: Study) -> str:
    store, files = study.store, _files(study.store)
    return "\n".join(
        [
            f"{store.root}{' (shared with the group)' * store.shared}",
            f"{counted(len({path.parent for path in files}), 'recording')}, {size_of(files)}",
            *(
                f"  {kind}: {size_of(p for p in files if _kind(p) == kind)}"
                for kind in sorted(Counter(map(_kind, files)))
            ),
        ]
    )


def verify(study: Study) -> tuple[int, list[Path]]:
    """How many files were read, in the store and in artifacts/, and the damaged ones."""
    entries, own = [path for path in _files(study.store) if path.suffix != TEMPORARY], _own_files(study)
    damaged = [e for e in entries if not (probe_is_intact(e) if _kind(e) == "probe" else intact(e, _key(e)))]
    return len(entries) + len(own), damaged + [path for path in own if not intact(path)]


def prunable(study: Study, other_audio: bool) -> list[Path]:
    """Entries that this study's artifacts do not use. Those of other audio may be a colleague's."""
    used = {stated(path, "key") for path in _own_files(study)}
    own_audio = {recording.audio.sha256 for recording in _recordings(study)}

    def is_spare(entry: Path) -> bool:
        if entry.suffix == TEMPORARY:
            return time.time() - entry.stat().st_mtime > ABANDONED_S
        if entry.parent.name not in own_audio:
            return other_audio
        return _kind(entry) != "probe" and _key(entry) not in used

    return list(filter(is_spare, _files(study.store)))


def derived_from(study: Study, targets: Sequence[str]) -> tuple[list[str], list[Path]]:
    """The ids and files of the participants that these speakers, recording ids or audio files belong to."""
    recordings = _recordings(study) if study.artifacts.corpus.is_dir() else []
    hashes: set[str] = set()
    speakers: set[str] = set()
    for target in targets:
        given = {file_digest(Path(target))} if Path(target).is_file() else set()
        found = {
            r.speaker for r in recordings if folded(target) in (r.speaker, folded(r.id)) or r.audio.sha256 in given
        }
        if not (given or found):
            raise UserError(
                f'"{target}" is not a speaker, a recording or an audio file. '
                "For someone who has already left the corpus, give the paths of their audio files."
            )
        hashes, speakers = hashes | given, speakers | found
    theirs = {r.id: r.audio.sha256 for r in recordings if r.speaker in speakers}
    stored = [path for sha256 in sorted({*hashes, *theirs.values()}) for path in study.store.folder(sha256).glob("*")]
    return list(theirs), stored + [path for path in _own_files(study) if path.stem in theirs]


def remove(paths: Sequence[Path], store: Store) -> None:
    for path in paths:
        path.unlink(missing_ok=True)
    for folder in {path.parent for path in paths if path.is_relative_to(store.root)}:
        if not any(folder.iterdir()):
            folder.rmdir()  # its name is the audio's hash


def what_remains(ids: Sequence[str]) -> str:
    listed = f"Remove {', '.join(ids)} from the corpus" if ids else "Make sure that the audio has left the corpus"
    return f"""Still to do:
  1. {listed}, and run `dvc repro`. Until then the trained models, predictions,
     transcript table and report in artifacts/ still come from this participant. Only retraining mends a model.
  2. Commit, then `dvc gc --workspace` and `dvc gc --workspace --cloud`: DVC's cache and remote keep the files
     of earlier runs. This drops every earlier run's outputs; in a shared cache, add --projects for the others.
  3. Delete copied models, exports and explanation pages, and do the same in every other clone.
     If their audio file was ever replaced, give the earlier file to `cogspeech cache forget` too."""
