"""Build a system's network, and fit it once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from cogspeech.corpus.records import Recording
from cogspeech.runtime import kernels
from cogspeech.systems.linear import fit_tuned
from cogspeech.systems.network import Network
from cogspeech.systems.specs import Spec
from cogspeech.training.inputs import Example
from cogspeech.training.loop import batches, calibrate, outputs_of, to_tensors, train_network
from cogspeech.training.splits import fold_of_speaker, validation_speakers

VALIDATION_SEED = 0  # paper A splits the validation speakers off once, for all of its runs
INNER_FOLDS = 5


@dataclass(frozen=True)
class Fitted:
    network: Network
    curves: dict[str, list[float]]


def load_encoders(spec: Spec, device: str) -> dict[str, Any]:
    from cogspeech.features.checkpoints import load_encoder

    return {name: load_encoder(name, model, spec.encoder_param(name), device) for name, model in spec.encoders.items()}


def build_network(spec: Spec, sizes: Mapping[str, int], encoders: Mapping[str, Any], device: str) -> Network:
    options = {"shortcut": True} if spec.shortcut else {}
    network = Network(spec.family, sizes, spec.outputs, spec.recipe == "quick", encoders, **options)
    kernels.place(network, device)
    return network


def _fit_shortcut(network: Network, recordings: Sequence[Recording], examples: Sequence[Example]) -> None:
    targets = np.array([recording.target for recording in recordings], float)
    if network.target:
        targets = (targets - network.target.mean.item()) / network.target.scale.item()
    fold_of = fold_of_speaker(recordings, network.outputs == 1, INNER_FOLDS, "shortcut")
    rows = np.array([example.values["egemaps"] for example in examples], float)
    model = fit_tuned(rows, targets, network.outputs, np.array([fold_of[r.speaker] for r in recordings]))
    state = {
        "standardise.mean": model.mean,
        "standardise.scale": model.scale,
        "weight": model.weight,
        "bias": model.bias,
    }
    network.head.get_submodule("shortcut").load_state_dict({name: torch.tensor(value) for name, value in state.items()})


def fit_network(
    spec: Spec, recordings: Sequence[Recording], examples: Sequence[Example], seed: int, device: str
) -> Fitted:
    """It is given the training recordings alone, so no other label or statistic can reach the model."""
    assert spec.schedule
    encoders = load_encoders(spec, device) if spec.recipe == "paper" else {}
    first = examples[0]
    sizes = {
        name: encoders[name].width if name in encoders else first.symbols if name == "chars" else value.shape[-1]
        for name, value in first.values.items()
    }
    torch.manual_seed(seed)
    network = build_network(spec, sizes, encoders, device)
    validation = validation_speakers(recordings, not spec.classes, spec.schedule.validation_share, VALIDATION_SEED)
    is_validation = [recording.speaker in validation for recording in recordings]
    tensors = [to_tensors(example.values, device) for example in examples]
    targets = torch.tensor([recording.target for recording in recordings], dtype=torch.float32, device=device)
    train = np.flatnonzero(~np.array(is_validation)).tolist()
    calibrate(network, [tensors[index] for index in train], targets[train], spec.schedule.batch_size)
    if spec.shortcut:
        _fit_shortcut(network, [recordings[index] for index in train], [examples[index] for index in train])
    curves = train_network(network, tensors, targets, is_validation, spec.schedule, device)
    if spec.shortcut:  # the validation speakers have chosen the epoch, and a linear model gains from every person
        _fit_shortcut(network, recordings, examples)
    return Fitted(network, curves)


def predict(network: Network, examples: Sequence[Example], device: str) -> np.ndarray:
    """(examples, outputs): probabilities, or the number."""
    if not examples:
        return np.zeros((0, network.outputs))
    outputs = outputs_of(network, [to_tensors(example.values, device) for example in examples], batch_size=8)
    return network.finish(outputs).cpu().double().numpy()


@torch.no_grad()
def chunk_features(network: Network, examples: Sequence[Example], device: str) -> list[np.ndarray]:
    """An acoustic system's (chunks, width) for each example."""
    network.eval()
    tensors = [to_tensors(example.values, device) for example in examples]
    return [rows.cpu().numpy() for batch in batches(tensors, 8) for rows in network.chunk_features(batch)]


def weights_of(network: Network) -> dict[str, np.ndarray]:
    return {name: value.detach().cpu().contiguous().numpy() for name, value in network.state_dict().items()}
