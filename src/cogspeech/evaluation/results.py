"""The aggregate results, as metrics/results.json holds them. Nothing here is about one person."""

from pathlib import Path
from typing import Any

from cogspeech.evaluation.intervals import SIGNIFICANT, Difference, Score
from cogspeech.evaluation.metrics import primary_metric
from cogspeech.params import Section
from cogspeech.study import read_json

SYNTHETIC = "The data is synthetic: these scores say nothing about dementia."
PART_TITLES = {"cv": "Cross-validation on the training speakers", "test": "Test set", "new": "New recordings"}


def is_control(name: str) -> bool:
    return name.startswith("control_")


class Group(Section):
    speakers: int
    scores: dict[str, Score]


class Row(Section):
    scores: dict[str, Score]
    constant: bool
    versus_control: Difference | None = None
    groups: dict[str, Group] = {}

    @property
    def beats_control(self) -> bool:
        return bool(self.versus_control and self.versus_control.is_better and self.versus_control.p < SIGNIFICANT)


class PartResults(Section):
    recordings: int
    speakers: int
    strongest_control: str | None
    rows: dict[str, Row]
    findings: list[str]


class Results(Section):
    format_version: int = 1
    recipe: str
    target: str
    classes: list[str]
    synthetic: bool
    layout: str = ""
    split: dict[str, int] = {}
    parts: dict[str, PartResults]
    systems: dict[str, dict[str, Any]] = {}  # what each was given and how it was trained
    versions: dict[str, str] = {}
    notes: list[str] = []

    @property
    def primary(self) -> str:
        return primary_metric(len(self.classes) or 1)

    @property
    def task(self) -> str:
        if len(self.classes) == 2:
            return f"{self.classes[1]} (positive) against {self.classes[0]}"
        return ", ".join(self.classes) or self.target


def load_results(metrics: Path) -> Results:
    return Results.model_validate(read_json(metrics / "results.json"))
