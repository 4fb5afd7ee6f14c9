"""A batch is a list of tensors that need not be equally long."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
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
