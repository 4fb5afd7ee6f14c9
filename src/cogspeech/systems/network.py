"""A whole system: encoders, where they are not frozen and cached, and a head."""

from collections.abc import Mapping, Sequence

from torch import Tensor, nn

from cogspeech.systems.acoustic.network import AcousticHead
from cogspeech.systems.fusion.network import FusionHead
from cogspeech.systems.layers import Batch, Standardise
from cogspeech.systems.linguistic.network import LinguisticHead

HEADS = {"fusion": FusionHead, "linguistic": LinguisticHead, "acoustic": AcousticHead}


class Network(nn.Module):
    def __init__(
        self,
        family: str,
        sizes: Mapping[str, int],
        outputs: int,
        quick: bool,
        encoders: Mapping[str, nn.Module],
        **options: bool,
    ) -> None:
        """`sizes` has each input's width as the head receives it. One output means a numeric target."""
        super().__init__()
        self.sizes, self.outputs = dict(sizes), outputs
        self.encoders = nn.ModuleDict(encoders)
        self.head = HEADS[family](sizes, outputs, quick, **options)
        self.target = Standardise(1) if outputs == 1 else None

    def before_encoders(self, batch: Batch) -> Batch:
        return self.head.with_demographic_frames(batch) if isinstance(self.head, AcousticHead) else batch

    def encode(self, batch: Batch) -> Batch:
        batch = self.before_encoders(batch)
        return {name: self.encoders[name](x) if name in self.encoders else x for name, x in batch.items()}

    def chunk_features(self, batch: Batch) -> Sequence[Tensor]:
        assert isinstance(self.head, AcousticHead)
        return self.head.features(self.encode(batch))

    def forward(self, batch: Batch) -> Tensor:
        """(batch, outputs): logits, or the standardised number."""
        return self.head(self.encode(batch))

    def finish(self, outputs: Tensor) -> Tensor:
        """Probabilities, or the number in its own unit."""
        return outputs * self.target.scale + self.target.mean if self.target else outputs.softmax(-1)
