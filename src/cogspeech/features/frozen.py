"""One recording through a frozen encoder: the work of the `embed` stages."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import nn

from cogspeech.features.checkpoints import load_encoder, tokenise
from cogspeech.features.feature import Feature, Machine, Settings
from cogspeech.features.files import read_feature
from cogspeech.features.sound import chunks
from cogspeech.runtime import kernels
from cogspeech.runtime.hardware import torch_threads
from cogspeech.systems.specs import ENCODER_PARAMS


@lru_cache(maxsize=1)
def _encoder(name: str, checkpoint: str, device: str, image_size: int | None) -> nn.Module:
    """`image_size` only keys the cache: a Swin that has seen one size is changed for any other."""
    encoder = load_encoder(name, checkpoint, ENCODER_PARAMS[name].format(recipe="quick"), device)
    return kernels.place(encoder, device, frozen=True)


def _embed(name: str, values: np.ndarray, settings: Settings, machine: Machine) -> dict[str, np.ndarray]:
    encoder = _encoder(name, settings["model"], machine.device, values.shape[-1] if name == "image" else None)
    with torch_threads(1), torch.no_grad():
        return {"embedding": encoder([torch.from_numpy(values).to(machine.device)])[0].cpu().numpy()}


def text(words: str, settings: Settings, machine: Machine) -> Feature:
    ids, was_cut = tokenise(settings["model"], words)
    return Feature(_embed("text", np.array(ids), settings, machine), {"axes": "token, width", "cut": was_cut})


def image(path: Path, settings: Settings, machine: Machine) -> Feature:
    return Feature(_embed("image", read_feature(path)["image"], settings, machine), {"axes": "patch, width"})


def mel(path: Path, settings: Settings, machine: Machine) -> Feature:
    return Feature(_embed("mel", chunks(read_feature(path)["mel"]), settings, machine), {"axes": "chunk, width"})
