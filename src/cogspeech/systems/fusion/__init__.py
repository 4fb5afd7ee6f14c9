"""Paper A: text, an image and a vector, joined by an outer product."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from cogspeech.systems.head import VECTOR, Labelled, matrix
from cogspeech.systems.neural import Neural
from cogspeech.training.folds import best_of
from cogspeech.training.regression import fit_linear, predict_linear
from cogspeech.training.scaling import Scaling
from cogspeech.training.schedule import Schedule

SHORTCUT_C = (1e-4, 1e-3, 1e-2, 1e-1, 1.0, 10.0)


class Fusion(Neural):
    slots: ClassVar = ("text", "image", VECTOR)
    paper_schedule: ClassVar = Schedule(lr=1e-5, epochs=100, validation_share=0.35)

    shortcut: bool = True  # under `paper`, a linear model on the vector is added to the output

    def layers(self, sizes: Mapping[str, int], outputs: int) -> Any:
        from cogspeech.systems.fusion.network import FusionLayers

        return FusionLayers(sizes, outputs, not self.fine_tunes, self.shortcut and self.fine_tunes and VECTOR in sizes)

    def fit_apart(self, network: Any, data: Labelled) -> None:
        """The penalty is chosen by cross-validation. Without a signal, that leaves almost no weights."""
        if network.head.shortcut is None:
            return
        rows, targets, classes = matrix(data.examples), data.targets, 0 if network.target else network.outputs
        if network.target:
            targets = (targets - network.target.mean.item()) / network.target.scale.item()

        def fit(c: float, train: np.ndarray) -> tuple[Scaling, dict[str, np.ndarray]]:
            scaling = Scaling.of(rows[train])
            return scaling, fit_linear(scaling(rows[train]), targets[train], classes, c, rows.shape[1])

        def predict(c: float, train: np.ndarray, held_out: np.ndarray) -> np.ndarray:
            scaling, state = fit(c, train)
            return predict_linear(state, scaling(rows[held_out]))

        c = best_of(SHORTCUT_C, predict, data.speakers, targets, numeric=not classes)
        network.head.shortcut.adopt(*fit(c, np.arange(len(rows))))
