"""`cogspeech compare`: what differs between two commits or experiments, and whether it matters."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from ruamel.yaml import YAML

from cogspeech.errors import UserError
from cogspeech.evaluation.intervals import SIGNIFICANT, Difference, corrected
from cogspeech.evaluation.metrics import primary_metric
from cogspeech.evaluation.results import PART_TITLES, SYNTHETIC, is_control
from cogspeech.evaluation.scored import Scored, from_feature
from cogspeech.evaluation.tables import TITLES, aligned, change_text, p_text
from cogspeech.features.files import decode, read_feature
from cogspeech.study import Study

WORKSPACE = "workspace"


@dataclass(frozen=True)
class Version:
    name: str
    params: dict[str, str]
    about: dict[str, Any]
    parts: dict[str, Scored]
    is_stale: bool = False  # its params.yaml was edited after its results were made


def _flat(value: Any, prefix: str = "") -> dict[str, str]:
    if isinstance(value, dict):
        return {k: v for key, item in value.items() for k, v in _flat(item, f"{prefix}{key}.").items()}
    return {prefix[:-1]: "null" if value is None else str(value)}


def load_version(study: Study, rev: str) -> Version:
    scored = study.artifacts.scored.relative_to(study.root).as_posix()
    if rev == WORKSPACE:
        params, lock = ((study.root / name).read_bytes() for name in ("params.yaml", "dvc.lock"))
        file = read_feature(study.artifacts.scored)
    else:
        from dvc.api import DVCFileSystem
        from dvc.exceptions import DvcException

        try:
            files = DVCFileSystem(str(study.root), rev=rev)
            params, lock = (files.read_bytes(name) for name in ("params.yaml", "dvc.lock"))
        except (DvcException, OSError):
            raise UserError(f'"{rev}" is not a commit or experiment with results. `dvc exp show` lists them.') from None
        try:
            file = decode(files.read_bytes(scored))
        except (DvcException, OSError):
            raise UserError(
                f"the predictions of {rev} are not on this machine. Get them with `dvc pull --all-commits {scored}` "
                "(`dvc exp pull` for an experiment), or check it out and run `dvc repro`."
            ) from None
    # The lock has the params that the results were made with.
    made_with = _flat(YAML(typ="safe").load(lock)["stages"]["validate"]["params"]["params.yaml"])
    return Version(
        rev, made_with, file.json("about"), from_feature(file), made_with != _flat(YAML(typ="safe").load(params))
    )


def verdict(difference: Difference) -> str:
    if difference.p >= SIGNIFICANT:
        return "no clear difference"
    return "better" if difference.is_better else "worse"


def _compare_part(old: Scored, new: Scored) -> Iterator[str]:
    _, old_rows, new_rows = np.intersect1d(old.ids, new.ids, return_indices=True)
    same = (old.sample.truth[old_rows] == new.sample.truth[new_rows]) & (
        old.sample.speakers[old_rows] == new.sample.speakers[new_rows]
    )
    if not len(old.ids) == same.sum() == len(new.ids):
        yield (
            f"The two did not score the same speakers ({len(old.ids)} and {len(new.ids)} recordings). "
            f"Only the {same.sum()} recordings that have the same id, speaker and target in both are compared."
        )
    if not same.any():
        return
    old, new = old.select(old_rows[same]), new.select(new_rows[same])
    systems = [name for name in new.runs if name in old.runs and not is_control(name)]
    metric = primary_metric(new.sample.outputs)
    differences = corrected({name: new.sample.difference(new.runs[name], old.runs[name]) for name in systems})
    rows = [[TITLES[metric], "before", "after", "change (95%)", "p", "verdict"]]
    for name, difference in differences.items():
        before = old.sample.scores(old.runs[name], ranked=False)[metric].mean
        told = "same predictions" if np.array_equal(old.runs[name], new.runs[name]) else verdict(difference)
        change = "0" if told == "same predictions" else change_text(difference)
        rows.append([name, f"{before:.2f}", f"{before + difference.change:.2f}", change, p_text(difference.p), told])
    yield from aligned(rows) if differences else ["No system can be compared."]
    if unpaired := sorted(name for name in set(old.runs) ^ set(new.runs) if not is_control(name)):
        yield f"In only one of the two: {', '.join(unpaired)}."
    if len(differences) > 1:
        yield f"p is corrected for {len(differences)} systems (Holm); the intervals are not."


def compare(old: Version, new: Version) -> str:
    changed = [key for key in {**old.params, **new.params} if old.params.get(key) != new.params.get(key)]
    rows = [[key, old.params.get(key, "-"), new.params.get(key, "-")] for key in changed]
    lines = aligned([["param", old.name, new.name], *rows]) if rows else ["The params are the same."]
    lines += [
        f"The params.yaml of {version.name} was edited after its last run. That run is what is compared."
        for version in (old, new)
        if version.is_stale
    ]
    shared = [part for part in new.parts if part in old.parts]
    if any(old.about[key] != new.about[key] for key in ("target", "classes")):
        lines += ["", "The two have different targets or classes, so their scores cannot be compared."]
    elif not shared:
        scored = (" and ".join(version.parts) or "nothing" for version in (old, new))
        lines += ["", f"The two did not score the same speakers: {' against '.join(scored)}. See evaluate.cv."]
    else:
        for part in shared:
            lines += ["", PART_TITLES[part], *_compare_part(old.parts[part], new.parts[part])]
    return "\n".join([*lines, *[SYNTHETIC] * (old.about["synthetic"] or new.about["synthetic"])])
