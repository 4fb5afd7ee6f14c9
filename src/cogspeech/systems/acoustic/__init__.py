"""Paper B's acoustic system: a Swin transformer on each 10 s chunk, with age and sex if they are given."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from cogspeech.errors import UserError
from cogspeech.systems.neural import Neural
from cogspeech.training.schedule import Schedule


class Acoustic(Neural):
    slots: ClassVar = ("mel", "demographics")
    paper_schedule: ClassVar = Schedule(lr=1e-4, epochs=12, betas=(0.95, 0.999))

    def check(self, slots: Sequence[str], classes: int) -> None:
        if "mel" not in slots:
            raise UserError("the acoustic head needs mel frames among its inputs")

    def layers(self, sizes: Mapping[str, int], outputs: int) -> Any:
        from cogspeech.systems.acoustic.network import AcousticLayers

        return AcousticLayers(sizes, outputs, not self.fine_tunes)
