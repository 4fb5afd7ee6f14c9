"""Layers that several systems share."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

Batch = Mapping[str, Sequence[Tensor]]  # for each input, one tensor a recording


def pad(sequences: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """(batch, longest, ...) with zeros after each end, and the (batch, longest) mask of what is real."""
    padded = pad_sequence(list(sequences), batch_first=True)
    # On MPS, a copy that does not block may read the temporary after it is gone.
    lengths = torch.tensor([len(sequence) for sequence in sequences]).to(padded.device, non_blocking=padded.is_cuda)
    return padded, torch.arange(padded.shape[1], device=padded.device) < lengths[:, None]


def stack(tensors: Sequence[Tensor]) -> Tensor:
    return torch.stack(list(tensors))


class Standardise(nn.Module):
    """Zero mean and unit variance on the training recordings. A missing value becomes the mean."""

    mean: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))

    def fit(self, rows: Tensor) -> None:
        rows = rows.cpu().double()
        mean = rows.nanmean(0).nan_to_num()
        spread = (rows - mean).square().nanmean(0).sqrt().nan_to_num()
        self.mean.copy_(mean)
        self.scale.copy_(torch.where(spread > 1e-5 * mean.abs().clamp(min=1), spread, 1))  # not rounding noise

    def forward(self, x: Tensor) -> Tensor:
        return (torch.where(x.isnan(), self.mean, x) - self.mean) / self.scale


def standardised(width: int, wanted: bool) -> nn.Module:
    return Standardise(width) if wanted else nn.Identity()


class Demographics(nn.Module):
    """Age and sex, each embedded as a vector: (batch, columns) -> (batch, columns, width)."""

    def __init__(self, columns: int, width: int) -> None:
        super().__init__()
        self.standardise = Standardise(columns)
        self.vectors = nn.Parameter(torch.randn(columns, width))

    def forward(self, values: Sequence[Tensor]) -> Tensor:
        return self.standardise(stack(values))[:, :, None] * self.vectors
