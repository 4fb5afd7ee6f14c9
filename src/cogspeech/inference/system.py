"""One saved system, read from its folder."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic import ValidationError
from safetensors.numpy import load_file

from cogspeech.errors import UserError
from cogspeech.features.extractors import EXTRACTORS
from cogspeech.inference.workspace import Workspace
from cogspeech.runtime import hardware
from cogspeech.runtime.store import file_digest
from cogspeech.systems.linear import Linear, matrix
from cogspeech.training.inputs import Example, words_a_minute
from cogspeech.training.saved import MODEL_FILE, MODEL_FORMAT, ModelCard

if TYPE_CHECKING:
    from cogspeech.systems.network import Network


@dataclass(frozen=True)
class SavedSystem:
    folder: Path
    card: ModelCard
    base: "SavedSystem | None"

    @classmethod
    def open(cls, folder: Path) -> "SavedSystem":
        try:
            saved = json.loads((folder / MODEL_FILE).read_bytes())
            if saved["format_version"] > MODEL_FORMAT:
                raise UserError(f"{folder} was saved by cogspeech {saved['cogspeech']}. Upgrade to use it.")
            card = ModelCard.model_validate(saved)
        except (OSError, ValueError, KeyError, TypeError, ValidationError):
            raise UserError(
                f"{folder} holds no trained model. Run `dvc repro` or `dvc pull`, or copy it again."
            ) from None
        for name, sha256 in card.weights.items():
            if not (folder / name).is_file() or file_digest(folder / name) != sha256:
                raise UserError(f"{folder / name} is missing or damaged. Run `dvc pull`, or copy the model again.")
        return cls(folder, card, cls.open(folder / "base") if card.spec.base else None)

    @property
    def with_base(self) -> list["SavedSystem"]:
        return [self, *filter(None, [self.base])]

    def changed_extractors(self) -> list[str]:
        return [name for name, code in self.card.extractor_code.items() if code != EXTRACTORS[name].code()]

    @cached_property
    def linear(self) -> Linear:
        return Linear(**load_file(self.folder / next(iter(self.card.weights))))

    @cached_property
    def device(self) -> str:
        return hardware.devices()[0]

    @cached_property
    def networks(self) -> list["Network"]:
        """One for each kept seed. Under `quick` they take the frozen encoders' outputs."""
        from safetensors.torch import load_file as load_tensors

        from cogspeech.training.neural import build_network, load_encoders

        spec, networks = self.card.spec, []
        for name in self.card.weights:
            encoders = load_encoders(spec, self.device) if spec.recipe == "paper" else {}
            networks.append(build_network(spec, self.card.sizes, encoders, self.device).eval().requires_grad_(False))
            networks[-1].load_state_dict(load_tensors(self.folder / name))
        return networks

    def _with_rows(self, seed: int, examples: Sequence[Example], sounds: Sequence[Example]) -> Sequence[Example]:
        from cogspeech.training.neural import chunk_features

        if self.base is None:
            return examples
        rows = chunk_features(self.base.networks[seed], sounds, self.device)
        return [
            replace(example, values=example.values | {"rows": r}) for example, r in zip(examples, rows, strict=True)
        ]

    def predict(self, space: Workspace) -> dict[str, np.ndarray]:
        """By recording id: the probabilities or the number, as the mean over the kept seeds."""
        spec = self.card.spec
        loaded = [space.examples(system.card.spec, embedded=spec.recipe == "quick") for system in self.with_base]
        if "transcript" in spec.features:
            rates = words_a_minute(space.cohort.recordings, space.artifacts)
            why = f"almost no words were recognised in it, so {spec.system} gives no verdict. Use an acoustic system"
            space.leave_out({id: why for id, rate in rates.items() if rate < self.card.few_words_a_minute})
        examples, sounds = space.in_order(loaded[0]), space.in_order(loaded[-1])
        if not examples:
            return {}
        if spec.family == "linear":
            rows = self.linear.predict(matrix(examples))
        else:
            from cogspeech.training.neural import predict

            seeds = enumerate(self.networks)
            rows = np.mean([predict(net, self._with_rows(s, examples, sounds), self.device) for s, net in seeds], 0)
        return {recording.id: row for recording, row in zip(space.cohort.recordings, rows, strict=True)}
