"""Build a system's network, and fit it once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from cogspeech import kernels
from cogspeech.corpus.records import Recording
from cogspeech.models.network import Network
from cogspeech.training.inputs import Example
from cogspeech.training.loop import batches, outputs_of, to_tensors, train_network
from cogspeech.training.specs import Spec
from cogspeech.training.splits import validation_speakers


@dataclass(frozen=True)
class Fitted:
    network: Network
    curves: dict[str, list[float]]


def load_encoders(spec: Spec, device: str) -> dict[str, Any]:
    from cogspeech.training.checkpoints import load_encoder

    return {name: load_encoder(name, model, spec.encoder_param(name), device) for name, model in spec.encoders.items()}


def build_network(spec: Spec, sizes: Mapping[str, int], encoders: Mapping[str, Any], device: str) -> Network:
    network = Network(spec.family, sizes, spec.outputs, spec.recipe == "quick", encoders)
    kernels.place(network, device)
    return network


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
    validation = validation_speakers(recordings, not spec.classes, spec.schedule.validation_share, seed)
    curves = train_network(
        network,
        [to_tensors(example.values, device) for example in examples],
        torch.tensor([recording.target for recording in recordings], dtype=torch.float32, device=device),
        [recording.speaker in validation for recording in recordings],
        spec.schedule,
        device,
    )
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
