"""The subgroups that are scored apart: by task, sex, age and each covariate."""

from collections.abc import Sequence

import numpy as np

from cogspeech.corpus.records import Recording
from cogspeech.evaluation.people import People

AGE_BANDS = {"under 18": (0, 18), "18 to 59": (18, 60), "60 to 69": (60, 70), "70 to 79": (70, 80), "80 up": (80, 121)}


def groups_of(recordings: Sequence[Recording]) -> dict[str, np.ndarray]:
    """The indices of each group's recordings.

    A number is taken as each person's mean, so that nobody is in two bands.
    """
    people = People(np.array([r.speaker for r in recordings]), np.zeros(len(recordings)))

    def by_person(values: Sequence[object]) -> np.ndarray:
        numbers = np.array(values, float)[:, None]
        with np.errstate(invalid="ignore"):
            return (people.mean(np.nan_to_num(numbers)) / people.mean(~np.isnan(numbers) * 1.0))[people.unit, 0]

    masks = {name: np.array([r.sex == name[0] for r in recordings]) for name in ("female", "male")}
    ages = by_person([recording.age for recording in recordings])
    masks |= {f"age {name}": (ages >= low) & (ages < high) for name, (low, high) in AGE_BANDS.items()}
    for column in dict.fromkeys(column for recording in recordings for column in recording.context):
        values = [recording.context.get(column) for recording in recordings]
        if len(levels := sorted(set(values) - {None}, key=str)) < 2:
            continue
        if isinstance(levels[0], str) or len(levels) == 2:
            masks |= {f"{column} {v if isinstance(v, str) else f'{v:g}'}": np.array(values) == v for v in levels}
        else:
            middle = np.nanmedian(people.first(numbers := by_person(values)))
            masks |= {f"{column} up to {middle:g}": numbers <= middle, f"{column} over {middle:g}": numbers > middle}
    return {name: np.flatnonzero(mask) for name, mask in masks.items() if mask.any()}
