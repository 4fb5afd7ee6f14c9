"""Integrated gradients from a blank recording to this one, for every input of a system."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from captum.attr import IntegratedGradients
from torch import Tensor
from torch.nn import functional

from cogspeech.features.checkpoints import tokenizer
from cogspeech.inference.system import SavedSystem
from cogspeech.runtime import kernels
from cogspeech.systems.head import VECTOR
from cogspeech.systems.layers import Demographics
from cogspeech.systems.network import load_encoders

STEPS = 3  # Gauss-Legendre points in each stretch of the path
FIRST_CUTS = (0, 1 / 64, 1 / 8, 1 / 2, 1)  # layer norms make the output change fastest near the baseline
MOST_STRETCHES = 96
NET_ERROR, GROSS_ERROR = 0.02, 0.25  # of the change in output: the stretches' errors summed, and in size


@dataclass(frozen=True)
class Attribution:
    by_input: dict[str, np.ndarray]  # each in its input's shape; text is (tokens, width)
    start: float  # the output for the baseline
    end: float
    towards: int  # the class whose log-odds the output is

    @property
    def total(self) -> float:
        return float(sum(values.sum(dtype=float) for values in self.by_input.values()))


def _log_odds(outputs: Tensor, towards: int) -> Tensor:
    return outputs[:, towards] - torch.cat([outputs[:, :towards], outputs[:, towards + 1 :]], 1).logsumexp(1)


def integrate(
    forward: Callable[..., Tensor], baselines: list[Tensor], inputs: list[Tensor]
) -> tuple[list[Tensor], float, float]:
    """Attributions and both ends' outputs. The stretch of the path that adds up worst is halved, until all do."""
    method = IntegratedGradients(forward)
    outputs: dict[float, float] = {}

    def point(share: float) -> tuple[Tensor, ...]:
        return tuple((low + share * (high - low))[None] for low, high in zip(baselines, inputs, strict=True))

    def stretch(start: float, end: float) -> tuple[float, tuple[Tensor, ...]]:
        with torch.no_grad():
            outputs.update({share: forward(*point(share)).item() for share in (start, end) if share not in outputs})
        parts = method.attribute(point(end), point(start), n_steps=STEPS, internal_batch_size=1)
        return sum(part.sum().item() for part in parts) - (outputs[end] - outputs[start]), tuple(
            p.float() for p in parts
        )

    stretches = {ends: stretch(*ends) for ends in pairwise(FIRST_CUTS)}
    while len(stretches) < MOST_STRETCHES:
        errors, change = np.array([error for error, _ in stretches.values()]), abs(outputs[1] - outputs[0])
        if abs(errors.sum()) <= NET_ERROR * change and abs(errors).sum() <= GROSS_ERROR * change:
            break
        start, end = list(stretches)[abs(errors).argmax()]
        del stretches[start, end]
        stretches |= {ends: stretch(*ends) for ends in ((start, (start + end) / 2), ((start + end) / 2, end))}
    sums = [torch.cat(parts).sum(0).detach() for parts in zip(*(parts for _, parts in stretches.values()), strict=True)]
    return sums, outputs[0], outputs[1]


def _training_mean(system: SavedSystem, slot: str) -> Tensor:
    head = (system.base or system).fits[0].network.head
    holder = head.branches[slot] if slot == VECTOR else next(m for m in head.modules() if isinstance(m, Demographics))
    return holder.standardise.mean


def _ends(system: SavedSystem, name: str, value: Tensor, text_encoder: Any) -> tuple[Tensor, Tensor]:
    """The baseline and the input, as floats."""
    if name == "text":  # every word hidden, between the same first and last token
        hidden = value.clone()
        split = tokenizer(next(each.encoder for each in system.card.spec.inputs if each.slot == name))
        hidden[1:-1] = split.pad_token_id if split.mask_token_id is None else split.mask_token_id
        return text_encoder.embed(hidden), text_encoder.embed(value)
    if name == "chars":  # the commonest symbol, the blank, throughout
        blank, one_hot = torch.full_like(value, int(value.mode().values)), functional.one_hot
        return one_hot(blank, system.card.sizes[name]).float(), one_hot(value, system.card.sizes[name]).float()
    if name == "image":  # each channel flat at its mean
        return value.mean((1, 2), keepdim=True).expand_as(value), value
    if name == "mel":
        return value.mean().expand_as(value), value
    mean = _training_mean(system, name)
    return mean, torch.where(value.isnan(), mean, value.float())


def attribute(system: SavedSystem, values: Mapping[str, np.ndarray], towards: int) -> Attribution:
    """The output is the kept seeds' mean log-odds of a class, or their mean number."""
    spec, device = system.card.spec, system.device
    checkpoints = {each.slot: each.encoder or "" for each in spec.inputs if each.frozen and each.slot != VECTOR}
    frozen, networks = load_encoders(checkpoints, device, frozen=True), [fit.network for fit in system.fits]
    for encoder in frozen.values():
        kernels.place(encoder, device).requires_grad_(False)
    names = list(values)

    def of_seeds(seeds: range) -> Callable[..., Tensor]:
        def forward(*inputs: Tensor) -> Tensor:
            batch = {n: list(frozen[n](list(x)) if n in frozen else x) for n, x in zip(names, inputs, strict=True)}
            outputs = []
            for seed in seeds:
                network = networks[seed]
                rows = {"rows": system.base.fits[seed].network.chunk_features(batch)} if system.base else {}
                raw, calibration = network({**batch, **rows}), system.calibrations[seed]
                if calibration.prior:
                    raw = (calibration.slope or 1) * raw + torch.tensor(calibration.prior).log().to(raw)
                outputs.append(_log_odds(raw, towards) if spec.classes else network.finish(raw)[:, 0])
            return torch.stack(outputs).mean(0)

        return forward

    # Fine-tuned seeds have word embeddings of their own, so each needs its own path.
    count = len(networks)
    groups = [range(seed, seed + 1) for seed in range(count)] if spec.task().encoders else [range(count)]
    found = []
    for seeds in groups:
        encoders = frozen or dict(networks[seeds[0]].encoders.items())
        ends = [_ends(system, n, torch.from_numpy(values[n]).to(device), encoders.get("text")) for n in names]
        found.append(integrate(of_seeds(seeds), [low for low, _ in ends], [high for _, high in ends]))
    parts, starts, finishes = zip(*found, strict=True)
    by_input = {name: np.mean([part[i].cpu().numpy() for part in parts], 0) for i, name in enumerate(names)}
    return Attribution(by_input, float(np.mean(starts)), float(np.mean(finishes)), towards)
