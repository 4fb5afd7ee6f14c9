"""Score one part, compare each system with the strongest control, and say what that means."""

from collections.abc import Mapping, Sequence

import numpy as np

from cogspeech.corpus.records import Recording
from cogspeech.evaluation.intervals import corrected
from cogspeech.evaluation.metrics import primary_metric
from cogspeech.evaluation.results import Group, PartResults, Row
from cogspeech.evaluation.scored import Scored
from cogspeech.systems.presets import CONFOUNDS, CONTROLS, chance_control, is_control

SMALLEST_GROUP = 5  # speakers; a smaller group's score would be close to a value about one person
AGE_BANDS = {"under 18": (0, 18), "18 to 59": (18, 60), "60 to 69": (60, 70), "70 to 79": (70, 80), "80 up": (80, 121)}
GROUP_METRICS = ("accuracy", "balanced_accuracy", "rmse", "mae")


def _groups(scored: Scored, recordings: Sequence[Recording]) -> dict[str, Scored]:
    ages = np.array([recording.age for recording in recordings], float)
    masks = {name: np.array([r.sex == name[0] for r in recordings]) for name in ("female", "male")}
    masks |= {f"age {name}": (ages >= low) & (ages < high) for name, (low, high) in AGE_BANDS.items()}
    groups = {name: scored.select(np.flatnonzero(mask)) for name, mask in masks.items()}
    return {name: group for name, group in groups.items() if group.sample.speaker_count >= SMALLEST_GROUP}


def _is_constant(runs: np.ndarray) -> bool:
    decisions = runs[..., 0].round(6) if runs.shape[-1] == 1 else runs.argmax(-1)
    return bool((np.ptp(decisions, axis=-1) == 0).any())


def _sees(control: str) -> str:
    return f"only {CONTROLS[control]['sees']}" if control in CONTROLS and CONTROLS[control]["inputs"] else "nothing"


def _findings(scored: Scored, rows: Mapping[str, Row], strongest: str | None) -> list[str]:
    outputs, primary = scored.sample.outputs, primary_metric(scored.sample.outputs)
    systems = [name for name in rows if not is_control(name)]
    found = []
    if not any(primary in row.scores for row in rows.values()):
        found.append("A class has no recording here, so systems are not compared with the controls.")
    if strongest and systems:
        control = f"{strongest} ({rows[strongest].scores[primary].mean:.2f}), which sees {_sees(strongest)}"
        winners = [name for name in systems if rows[name].beats_control]
        rest = "the others do not" if len(winners) < len(systems) else "no other control is stronger"
        found.append(
            f"Clearly better than {control}: {', '.join(winners)}; {rest}."
            if winners
            else f"No system is clearly better than {control}."
        )
    for name, cause in CONFOUNDS.items():
        if name not in rows or primary not in rows[name].scores:
            continue
        score = rows[name].scores[primary]
        if outputs == 1:
            gain = scored.sample.difference(scored.runs[name], scored.runs[chance_control(outputs)])
            is_telling = bool(gain and gain.high < 0)
        else:
            is_telling = score.low > 1 / outputs
        if is_telling:
            found.append(
                f"{name} does better than chance ({score.mean:.2f}) from {CONTROLS[name]['sees']} alone. "
                f"Any system's score here may reflect {cause} rather than how people speak."
            )
    if constant := [name for name in systems if rows[name].constant]:
        found.append(f"Gave every recording the same answer, with at least one seed: {', '.join(constant)}.")
    return found


def score_part(scored: Scored, recordings: Sequence[Recording]) -> PartResults:
    sample, primary = scored.sample, primary_metric(scored.sample.outputs)
    scores = {name: sample.scores(runs) for name, runs in scored.runs.items()}
    controls = {name: s[primary].mean for name, s in scores.items() if is_control(name) and primary in s}
    strongest = (min if sample.outputs == 1 else max)(controls, key=controls.__getitem__, default=None)
    systems = [name for name in scores if not is_control(name)]
    versus = corrected(
        {s: sample.difference(scored.runs[s], scored.runs[strongest]) for s in systems} if strongest else {}
    )
    groups = _groups(scored, recordings)

    def by_group(name: str) -> dict[str, Group]:
        found = {label: (group, group.sample.scores(group.runs[name], ranked=False)) for label, group in groups.items()}
        return {
            label: Group(speakers=group.sample.speaker_count, scores={m: s[m] for m in GROUP_METRICS if m in s})
            for label, (group, s) in found.items()
        }

    rows = {
        name: Row(
            scores=scores[name],
            constant=_is_constant(scored.runs[name]),
            versus_control=versus.get(name),
            groups=by_group(name) if name in systems else {},
        )
        for name in sorted(scores, key=is_control)
    }
    return PartResults(
        recordings=len(scored.ids),
        speakers=sample.speaker_count,
        strongest_control=strongest,
        rows=rows,
        findings=_findings(scored, rows, strongest),
    )
