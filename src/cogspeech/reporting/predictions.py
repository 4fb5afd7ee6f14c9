"""The scored predictions as CSV, for each recording and each person. They stay under artifacts/."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from cogspeech.evaluation.scored import Scored
from cogspeech.runtime.files import remove_all_but, write_text
from cogspeech.runtime.spreadsheet import to_csv
from cogspeech.training.saved import prediction_cells, prediction_columns


def _rows(parts: Mapping[str, Scored], classes: Sequence[str], by_person: bool) -> Iterator[list[object]]:
    for part, scored in parts.items():
        first = scored.people.first if by_person else lambda values: values
        visits = np.full(len(scored.ids), "") if scored.visits is None else scored.visits
        priors = scored.sample.prior if by_person else scored.prior
        speakers, counts = first(scored.speakers), np.bincount(scored.people.unit)
        is_split = np.isin(speakers, speakers[1:][speakers[1:] == speakers[:-1]])  # their label changes
        last = (
            zip(np.where(is_split, first(visits), ""), counts, strict=True)
            if by_person
            else zip(visits, scored.ids, strict=True)
        )
        who = [
            [speaker, *more, classes[int(truth)] if classes else truth]
            for speaker, more, truth in zip(speakers, last, first(scored.truth), strict=True)
        ]
        for system, runs in (scored.runs if by_person else scored.by_recording).items():
            for index, row in enumerate(runs.mean((0, 1))):
                prior = None if priors is None else priors[:, index].mean(0).tolist()
                yield [system, part, *who[index], *prediction_cells(classes, row, prior)]


def write_predictions(folder: Path, parts: Mapping[str, Scored], classes: Sequence[str]) -> None:
    """Each is the mean over seeds and repeats."""
    for name, last in {"people": "recordings", "recordings": "id"}.items():
        header = ["system", "part", "speaker", "visit", last, "label", *prediction_columns(classes)]
        write_text(folder / f"{name}.csv", to_csv(header, _rows(parts, classes, name == "people")))
    remove_all_but(folder, [folder / "people.csv", folder / "recordings.csv"])
