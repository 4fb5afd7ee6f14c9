"""wav2vec2-base's convolution stack as time-major matrix products. It computes the same function."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from cogspeech import kernels

BLOCK_FRAMES = 64  # of output; the first layer then writes 8 MB at a time, not 100


class ConvolutionStack(nn.Module):
    def __init__(self, layers: Any) -> None:
        super().__init__()
        self.first, self.norm = layers[0].conv, layers[0].layer_norm
        self.shapes = [(layer.conv.kernel_size[0], layer.conv.stride[0]) for layer in layers[1:]]
        self.weights = [kernels.packed(layer.conv.weight.transpose(1, 2).flatten(1)) for layer in layers[1:]]

    def _first_layer(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """Weight and bias with the group norm folded in: its statistics follow from the patches' covariance."""
        weight = self.first.weight[:, 0].double()
        variance = ((weight @ torch.cov(patches.T.double(), correction=0)) * weight).sum(1)
        weight = weight * (self.norm.weight / (variance + self.norm.eps).sqrt())[:, None]
        return weight.float(), (self.norm.bias - weight @ patches.double().mean(0)).float()

    def forward(self, waveform: Tensor) -> Tensor:
        """(1, samples) -> (1, channels, frames)"""
        patches = waveform.squeeze(0).unfold(0, self.first.kernel_size[0], self.first.stride[0])
        first_weight, first_bias = self._first_layer(patches)
        reach = step = 1  # of one output frame, in patches
        for kernel, stride in self.shapes:
            reach, step = reach + (kernel - 1) * step, step * stride
        blocks = []
        for start in range(0, len(patches) - reach + 1, BLOCK_FRAMES * step):
            x = patches[start : start + (BLOCK_FRAMES - 1) * step + reach]
            x = kernels.product(x, first_weight, first_bias, "gelu")
            for weight, (kernel, stride) in zip(self.weights, self.shapes, strict=True):
                x = kernels.product(x.unfold(0, kernel, stride).transpose(1, 2).flatten(1), weight, None, "gelu")
            blocks.append(x)
        return torch.cat(blocks).T[None]


def speed_up(model: Any) -> None:
    """For inference on a CPU. Other architectures are left as they are."""
    config = model.config
    if not (kernels.AVAILABLE and config.model_type == "wav2vec2"):
        return
    parametrize.remove_parametrizations(model.wav2vec2.encoder.pos_conv_embed.conv, "weight")
    if config.feat_extract_norm == "group" and config.feat_extract_activation == "gelu" and not config.conv_bias:
        model.wav2vec2.feature_extractor = ConvolutionStack(model.wav2vec2.feature_extractor.conv_layers)
