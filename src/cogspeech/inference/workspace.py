"""A temporary artifacts folder, filled by the pipeline's own extractors with a model's own settings."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from cogspeech.features.extractors import extract
from cogspeech.features.materialise import JobsFailed
from cogspeech.inference.cohort import Cohort
from cogspeech.runtime.store import Store
from cogspeech.study.folder import Artifacts
from cogspeech.systems.specs import Spec
from cogspeech.training.embed import embed
from cogspeech.training.inputs import Example, load_example


@dataclass(frozen=True)
class Workspace:
    """A recording that fails moves from the cohort's recordings to its faults."""

    cohort: Cohort
    artifacts: Artifacts
    store: Store

    def leave_out(self, faults: Mapping[str, str]) -> None:
        self.cohort.faults += [f"{r.audio.path}: {faults[r.id]}" for r in self.cohort.recordings if r.id in faults]
        self.cohort.recordings = [recording for recording in self.cohort.recordings if recording.id not in faults]

    def _sparing_the_rest(self, work: Callable[..., object], *arguments: object) -> None:
        try:
            work(*arguments)
        except JobsFailed as error:
            self.leave_out(error.faults)

    def examples(self, spec: Spec, embedded: bool) -> dict[str, Example]:
        for name, settings in spec.features.items():
            audios = {recording.id: recording.audio for recording in self.cohort.recordings}
            self._sparing_the_rest(extract, name, settings, audios, Path(), self.artifacts.features(name), self.store)
        for name in spec.encoders if embedded else ():
            self._sparing_the_rest(embed, name, [spec], self.cohort.recordings, self.artifacts, self.store)
        return {r.id: load_example(spec, r, self.artifacts, embedded) for r in self.cohort.recordings}

    def in_order(self, examples: dict[str, Example]) -> Sequence[Example]:
        return [examples[recording.id] for recording in self.cohort.recordings]


@contextmanager
def workspace(cohort: Cohort, store: Store | None) -> Iterator[Workspace]:
    with TemporaryDirectory(prefix="cogspeech-") as name:
        yield Workspace(cohort, Artifacts(Path(name)), store or Store(Path(name) / "store"))
