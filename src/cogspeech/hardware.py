"""The device, its precision and the thread count."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch


def devices() -> list[str]:
    """Every CUDA card, else Apple's GPU, else the CPU."""
    if version("torch").endswith("+cpu") and platform.system() != "Darwin":
        return ["cpu"]  # known without the seconds that importing torch takes
    import torch

    if torch.cuda.is_available():
        return [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    return ["mps" if torch.backends.mps.is_available() else "cpu"]


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def mixed_precision(device: str) -> "torch.autocast":
    """bfloat16 on cards that have it in hardware (Ampere and later), float32 elsewhere."""
    import torch

    enabled = device.startswith("cuda") and torch.cuda.get_device_capability(device)[0] >= 8
    return torch.autocast("cuda" if enabled else "cpu", torch.bfloat16, enabled=enabled)
