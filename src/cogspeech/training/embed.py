"""Frozen encoders' outputs, computed once for every system, seed and fold."""

from collections.abc import Iterable, Sequence

from cogspeech.corpus.records import Recording
from cogspeech.features.files import checksum, feature_path
from cogspeech.features.materialise import Extractor, Job, Tally, materialise
from cogspeech.runtime.store import Store, remove_all_but
from cogspeech.study.folder import Artifacts
from cogspeech.systems.specs import ENCODER_PARAMS, Spec
from cogspeech.training.inputs import embedding_folder, text_of

SOURCES = (
    "features/frozen.py",
    "features/checkpoints.py",
    "features/encoders.py",
    "runtime/kernels.py",
    "runtime/pretrained.py",
)
EMBEDDERS = {
    name: Extractor(
        f"{name}_embedding",
        f"features.frozen:{name}",
        ("torch", "transformers", *["tokenizers"] * (name == "text")),
        (*SOURCES, *["features/sound.py"] * (name == "mel")),
        param.format(recipe="quick"),
    )
    for name, param in ENCODER_PARAMS.items()
}


def _job(name: str, spec: Spec, recording: Recording, artifacts: Artifacts) -> Job:
    audio = recording.audio
    if name == "text":
        text = text_of(spec, recording, artifacts)
        return Job(recording.id, audio.sha256, text, text, len(text) + 1)
    path = feature_path(artifacts.features(name), recording.id).absolute()
    return Job(recording.id, audio.sha256, checksum(path), path, audio.duration_s if name == "mel" else 1)


def embed(
    name: str, specs: Iterable[Spec], recordings: Sequence[Recording], artifacts: Artifacts, store: Store
) -> Tally:
    """Systems may differ in encoder, text source or pause marks. Each variant in use gets a folder."""
    variants = {embedding_folder(s, name, artifacts): s for s in specs if s.recipe == "quick" and name in s.encoders}
    tallies = [
        materialise(
            folder,
            EMBEDDERS[name],
            {"model": spec.encoders[name]},
            [_job(name, spec, recording, artifacts) for recording in recordings],
            store,
        )
        for folder, spec in variants.items()
    ]
    artifacts.embeddings(name).mkdir(parents=True, exist_ok=True)
    remove_all_but(artifacts.embeddings(name), variants)
    return Tally(EMBEDDERS[name].name, sum(t.computed for t in tallies), sum(t.reused for t in tallies))
