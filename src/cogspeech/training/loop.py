"""The one training loop, for every network, recipe and device."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from torch.nn import functional

from cogspeech.errors import UserError
from cogspeech.runtime.hardware import mixed_precision
from cogspeech.runtime.tensors import Batch
from cogspeech.training.schedule import Schedule

if TYPE_CHECKING:
    from cogspeech.systems.network import Network

LOWER_RATE_AFTER = 3  # epochs without a lower validation loss
STOP_AFTER = 6
Tensors = Mapping[str, Tensor]  # one recording's inputs


def collate(examples: Sequence[Tensors]) -> Batch:
    return {name: [example[name] for example in examples] for name in examples[0]}


def batches(examples: Sequence[Tensors], size: int) -> Iterator[Batch]:
    return (collate(examples[start : start + size]) for start in range(0, len(examples), size))


@torch.no_grad()
def outputs_of(network: "Network", examples: Sequence[Tensors], batch_size: int) -> Tensor:
    network.eval()
    return torch.cat([network(batch) for batch in batches(examples, batch_size)])


def _loss(network: "Network", predicted: Tensor, true: Tensor, weights: Tensor) -> Tensor:
    if network.target is not None:
        return (weights * (predicted.float() - network.target(true[:, None]))[:, 0].square()).mean()
    return (weights * functional.cross_entropy(predicted.float(), true.long(), reduction="none")).mean()


def _optimiser(network: "Network", schedule: Schedule) -> torch.optim.Optimizer:
    """Without weight decay, this is Adam."""
    gates = [p for layer in network.modules() if hasattr(layer, "is_gate") for p in layer.parameters()]
    rest = [p for p in network.parameters() if not any(p is gate for gate in gates)]
    groups: list[dict[str, Any]] = [{"params": rest}, {"params": gates, "lr": schedule.lr * schedule.gate_lr_share}]
    return torch.optim.AdamW(groups, schedule.lr, schedule.betas, weight_decay=schedule.weight_decay, fused=True)


def train_network(
    network: "Network",
    examples: Sequence[Tensors],
    targets: Tensor,
    is_validation: Sequence[bool],
    schedule: Schedule,
    device: str,
    weights: Tensor | None = None,
) -> dict[str, list[float]]:
    """Train a standardised network in place, and return each epoch's losses. It draws on torch's global seed."""
    train = [index for index, flag in enumerate(is_validation) if not flag]
    validation = [index for index, flag in enumerate(is_validation) if flag]
    weights = torch.ones_like(targets) if weights is None else weights
    optimiser = _optimiser(network, schedule)
    curves: dict[str, list[float]] = {"train_loss": [], "validation_loss": []}
    best: dict[str, Tensor] = {}
    stale = 0
    for _ in range(schedule.epochs):
        network.train()
        total = torch.zeros((), device=device)  # summed on the device, so that no step waits for it
        order = torch.tensor(train)[torch.randperm(len(train))]
        parts = (values.split(schedule.batch_size) for values in (order, targets[order], weights[order]))
        for indices, true, weight in zip(*parts, strict=True):
            with mixed_precision(device):
                predicted = network(collate([examples[index] for index in indices.tolist()]))
            loss = _loss(network, predicted, true, weight)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            total += loss.detach() * len(indices)
        curves["train_loss"].append(total.item() / len(train))
        if not math.isfinite(curves["train_loss"][-1]):
            raise UserError(f"the training loss is not finite. Lower the learning rate, which is {schedule.lr:g}.")
        if not validation:
            continue

        predicted = outputs_of(network, [examples[index] for index in validation], schedule.batch_size)
        score = _loss(network, predicted, targets[validation], weights[validation]).item()
        stale = 0 if score < min(curves["validation_loss"], default=math.inf) else stale + 1
        curves["validation_loss"].append(score)
        if stale == 0:
            best = {name: value.clone() for name, value in network.state_dict().items()}
        elif stale == LOWER_RATE_AFTER:
            for group in optimiser.param_groups:
                group["lr"] *= 0.1
        elif stale == STOP_AFTER:
            break
    if best:
        network.load_state_dict(best)
    return curves
