"""Paper A: text, an image and a vector, joined by an outer product."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from cogspeech.systems.head import VECTOR, Labelled, Task, matrix
from cogspeech.systems.neural import Neural
from cogspeech.training.folds import INNER_FOLDS, least_loss
from cogspeech.training.regression import C_VALUES, cross_predict_linear, fit_linear, penalty
from cogspeech.training.scaling import Scaling
from cogspeech.training.schedule import Schedule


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
        task = Task(0 if network.target else network.outputs)
        if network.target:
            data = replace(data, targets=(data.targets - network.target.mean.item()) / network.target.scale.item())
        scaling = Scaling.of(matrix(data.examples))
        rows, targets, weights = scaling(matrix(data.examples)), data.targets, data.weights(task)
        penalties = np.array([penalty(c, task.classes, rows.shape[1]) for c in C_VALUES])
        folds, best = data.folds(task, INNER_FOLDS, "inner"), penalties.max()
        if np.ptp(folds):  # one person of each class makes a single fold
            inner = cross_predict_linear(rows, targets, task.classes, weights, penalties, folds)
            best = penalties[least_loss(inner, targets, weights)]
        network.head.shortcut.adopt(scaling, fit_linear(rows, targets, task.classes, weights, best))
