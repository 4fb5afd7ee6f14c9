"""One fit: a system, a seed and a part. Its file lets a stage that was killed carry on."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save

from cogspeech.corpus.records import Recording, load_corpus
from cogspeech.errors import UserError
from cogspeech.features.feature import Feature
from cogspeech.features.files import checksum, encode, feature_path, intact, read_feature
from cogspeech.runtime import hardware
from cogspeech.runtime.parallel import OTHER_CODE
from cogspeech.runtime.store import digest, file_digest, library_version, source_digest, write_atomically
from cogspeech.study.folder import Artifacts
from cogspeech.systems.linear import fit_linear
from cogspeech.systems.presets import CONTROLS
from cogspeech.systems.specs import Spec
from cogspeech.training.inputs import ROW_LIMIT, Example, inputs_digest, load_example
from cogspeech.training.plans import Plan, labels_digest
from cogspeech.training.splits import FULL, Part

SOURCES = (
    "training/*.py",
    "systems/**/*.py",
    "features/encoders.py",
    "features/checkpoints.py",
    "features/sound.py",
    "features/text.py",
    "runtime/kernels.py",
    "runtime/pretrained.py",
    "runtime/hardware.py",
)


@dataclass(frozen=True)
class Fit:
    plan: Plan
    part: Part
    seed: int
    artifacts: Artifacts

    @property
    def spec(self) -> Spec:
        assert self.plan.spec
        return self.plan.spec

    def path(self, system: str | None = None) -> Path:
        return feature_path(self.artifacts.fits(system or self.spec.system), f"{self.part.name}-seed{self.seed}")

    @property
    def weights_path(self) -> Path | None:
        is_kept = self.part.name == FULL and self.seed < self.plan.kept_seeds and self.spec.system not in CONTROLS
        return self.path().parent / "model" / f"seed{self.seed}.safetensors" if is_kept else None

    def key(self, code: dict[str, str]) -> str:
        base = self.spec.base and checksum(self.path(self.spec.base))
        given = [self.spec.model_dump(mode="json"), self.part.model_dump(), self.plan.labels, self.plan.inputs]
        return digest([code, given, self.seed, base, bool(self.weights_path)])

    def is_done(self, code: dict[str, str]) -> bool:
        if not intact(self.path(), self.key(code)):
            return False
        weights = self.weights_path
        return not weights or (weights.exists() and file_digest(weights) == read_feature(self.path()).attrs["weights"])


def fits_of(plan: Plan, artifacts: Artifacts) -> list[Fit]:
    return [Fit(plan, part, seed, artifacts) for part in plan.parts for seed in range(plan.seeds)]


def training_code(spec: Spec) -> dict[str, str]:
    libraries = ["scikit-learn"] if spec.family == "linear" else ["torch", *["transformers"] * (spec.recipe == "paper")]
    return {"source": source_digest(SOURCES)} | {name: library_version(name) for name in libraries}


@lru_cache(maxsize=1)
def _data(plan_json: str, artifacts: Artifacts) -> tuple[dict[str, Recording], dict[str, Example]]:
    """Read once in each worker."""
    plan = Plan.model_validate_json(plan_json)
    assert plan.spec
    corpus, ids = load_corpus(artifacts.corpus), set(plan.ids)
    recordings = [recording for recording in corpus.recordings if recording.id in ids]
    if (plan.inputs, plan.labels) != (inputs_digest(plan.spec, recordings, artifacts), labels_digest(corpus)):
        raise UserError(f"the features or labels have changed since {plan.spec.system} was planned. Run `dvc repro`.")
    examples = {r.id: load_example(plan.spec, r, artifacts, plan.spec.recipe == "quick") for r in recordings}
    return {recording.id: recording for recording in recordings}, examples


def chunk_rows(fit: Feature) -> dict[str, np.ndarray]:
    """An acoustic fit's (chunks, width) features, for every recording."""
    return dict(zip(fit["row_ids"], np.split(fit["rows"], np.cumsum(fit["row_counts"])[:-1]), strict=True))


def _with_base_rows(fit: Fit, examples: dict[str, Example], speakers: str) -> dict[str, Example]:
    base = read_feature(fit.path(fit.spec.base))
    if (base.attrs["speakers"], base.attrs["seed"]) != (speakers, fit.seed):
        raise UserError(f"{fit.spec.base} was trained on other speakers than {fit.spec.system}. Run `dvc repro`.")
    rows = chunk_rows(base)
    return {id: replace(example, values=example.values | {"rows": rows[id]}) for id, example in examples.items()}


def run_fit(fit: Fit, code: dict[str, str], device: str | None, threads: int) -> None:
    """In a worker."""
    spec, part = fit.spec, fit.part
    if training_code(spec) != code:
        raise UserError(OTHER_CODE)
    recordings, examples = _data(fit.plan.model_dump_json(), fit.artifacts)
    train = [recordings[id] for id in part.train]
    speakers = digest(sorted({recording.speaker for recording in train}))
    if spec.base:
        examples = _with_base_rows(fit, examples, speakers)
    seen, held_out = [examples[id] for id in part.train], [examples[id] for id in part.held_out]
    arrays: dict[str, Any] = {"ids": np.array(part.held_out, str)}
    attrs: dict[str, Any] = {"seed": fit.seed, "speakers": speakers, "device": "cpu", "sizes": {}}

    if spec.family == "linear":
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1):
            model, arrays["predictions"] = fit_linear(spec, seen, np.array([r.target for r in train]), held_out)
        weights = vars(model)
    else:
        from cogspeech.training import neural

        device = device or hardware.devices()[0]
        with hardware.torch_threads(threads):
            fitted = neural.fit_network(spec, train, seen, fit.seed, device)
            arrays["predictions"] = neural.predict(fitted.network, held_out, device)
            if spec.family == "acoustic" and (spec.recipe == "paper" or fit.seed == 0):  # for Swin-BERT and t-SNE
                rows = [r[:ROW_LIMIT] for r in neural.chunk_features(fitted.network, list(examples.values()), device)]
                arrays |= {"row_ids": np.array(list(examples)), "rows": np.concatenate(rows)}
                arrays["row_counts"] = np.array([len(r) for r in rows])
        arrays |= {name: np.array(losses) for name, losses in fitted.curves.items()}
        attrs |= {"device": device.partition(":")[0], "sizes": fitted.network.sizes}
        weights = neural.weights_of(fitted.network)

    if not np.isfinite(arrays["predictions"]).all():
        raise UserError(f"{spec.system} predicts values that are not finite. Lower its learning rate.")
    if part.name == FULL:
        attrs["cut"] = {id: sorted(example.cut) for id, example in examples.items() if example.cut}
    if fit.weights_path:
        write_atomically(fit.weights_path, save(weights))
        attrs["weights"] = file_digest(fit.weights_path)
    write_atomically(fit.path(), encode(Feature(arrays, attrs), fit.key(code)))
