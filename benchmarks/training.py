"""Time one side of a training benchmark, on the real architectures with random weights.

python -m benchmarks.training SYSTEM SIDE RECORDINGS [--no-dropout]
"""

import json
import sys
import time
from dataclasses import replace
from typing import Any

import torch
from transformers import BertConfig, BertModel, SwinConfig, SwinModel

from benchmarks import ordinary_models
from cogspeech.features.encoders import ImageEncoder, TextEncoder
from cogspeech.runtime import kernels
from cogspeech.systems.network import Network
from cogspeech.systems.presets import PAPER, SYSTEMS
from cogspeech.training.loop import calibrate, train_network

SIZES = {"text": 768, "image": 768, "egemaps": 88, "chars": 32}
PAD_TO = {"padded": 512, "longest": None, "frozen": None}


def _examples(system: str, count: int, device: str) -> list[dict[str, torch.Tensor]]:
    made = (
        {
            "text": torch.randint(1000, 30_000, (int(length),)),
            "image": torch.rand(3, 224, 224),
            "egemaps": torch.randn(88),
            "chars": torch.randint(32, (3000,)),
        }
        for length in torch.linspace(60, 300, count)
    )
    return [{name: example[name].to(device) for name in SYSTEMS[system].inputs} for example in made]


def _network(system: str, side: str, device: str, dropout: bool, layers: int) -> Any:
    off = {} if dropout else {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    bert = BertModel(BertConfig(num_hidden_layers=layers, **off), add_pooling_layer=False)
    encoders: dict[str, Any] = {"text": TextEncoder(bert, pack=side == "ours" and device == "cpu")}
    if "image" in SYSTEMS[system].inputs:
        encoders["image"] = ImageEncoder(SwinModel(SwinConfig(drop_path_rate=0.1 * dropout)), [0.5] * 3, [0.25] * 3)
    sizes = {name: SIZES[name] for name in SYSTEMS[system].inputs}
    network = Network(SYSTEMS[system].family, sizes, 2, side == "frozen", encoders)
    for layer in network.head.modules():
        if isinstance(layer, torch.nn.Dropout) and not dropout:
            layer.p = 0
    return kernels.place(network, device) if side == "ours" else network.to(device)


def time_epoch(
    system: str, side: str, count: int, device: str, dropout: bool = True, layers: int = 12
) -> dict[str, float]:
    """`side` is ours, padded (to 512), longest, or frozen (quick's head on encoders that run every epoch)."""
    torch.manual_seed(0)
    network, examples = _network(system, side, device, dropout, layers), _examples(system, count, device)
    targets = (torch.arange(count, device=device) % 2).float()
    schedule = replace(PAPER[SYSTEMS[system].family], epochs=1)
    if side == "frozen":
        network.encoders.eval().requires_grad_(False)
    elif side != "ours":
        calibrate(network, examples, targets, 8)
        network.train()
    for _ in range(1 if device == "cpu" else 2):  # a GPU's first epoch also loads its kernels
        start = time.perf_counter()
        if side == "ours":
            loss = train_network(network, examples, targets, [False] * count, schedule, device)["train_loss"][0]
        else:
            loss = ordinary_models.epoch(network, examples, targets, schedule.lr, PAD_TO[side])
    return {"seconds": time.perf_counter() - start, "loss": loss}


if __name__ == "__main__":
    print(json.dumps(time_epoch(sys.argv[1], sys.argv[2], int(sys.argv[3]), "cpu", "--no-dropout" not in sys.argv)))
