"""The `train` and `controls` stages: every fit of a system, its predictions, and its saved model."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cogspeech.corpus.saved import load_corpus
from cogspeech.features.feature import Feature
from cogspeech.features.files import decode, intact, read_feature
from cogspeech.runtime import hardware
from cogspeech.runtime.files import file_digest, remove_all_but, write_atomically, write_json, write_text
from cogspeech.runtime.parallel import cores, on_cluster, run_all
from cogspeech.runtime.spreadsheet import to_csv
from cogspeech.runtime.store import Store
from cogspeech.study import staleness
from cogspeech.study.artifacts import Artifacts
from cogspeech.systems.head import Head
from cogspeech.training.fits import Entry, Fit, fits_of, fitting_code, run_fit
from cogspeech.training.plans import load_plan, plan_record
from cogspeech.training.saved import MODEL_FILE, make_card, prediction_cells, prediction_columns, weights_file
from cogspeech.training.splits import FULL


def _run_each(tasks: Sequence[tuple[Any, ...]], device: str) -> None:
    for task in tasks:
        run_fit(*task, device, 1)  # type: ignore[call-arg]


def _run(title: str, head: Head, tasks: Sequence[tuple[Any, ...]]) -> None:
    """Small fits take a core each. A fine-tuning takes a GPU, or all of the cores."""
    devices = hardware.devices() if head.uses_torch else ["cpu"]
    if on_cluster():
        run_all(title, run_fit, [(*task, None, 1) for task in tasks])
    elif len(devices) > 1:
        shares = [(tasks[index :: len(devices)], device) for index, device in enumerate(devices)]
        run_all(title, _run_each, shares if tasks else [], workers=len(devices))
    else:
        workers = cores() if head.takes_long and not head.fine_tunes and devices == ["cpu"] else 1
        threads = cores() if head.fine_tunes else 1
        run_all(title, run_fit, [(*task, devices[0], threads) for task in tasks], workers=workers)


def _state(entry: Entry, file: Feature) -> bytes | None:
    content = intact(entry.state_path, entry.key)
    state = decode(content)["state"].tobytes() if content else b""
    return state if hashlib.sha256(state).hexdigest() == file.attrs.get("weights") else None


def _is_stored(fit: Fit, entry: Entry, store: Store) -> bool:
    """What came from `dvc pull` goes into the store first. It also mends a damaged entry."""
    content = intact(entry.path, entry.key)
    if content is None and (content := intact(fit.path, entry.key)):
        entry.write(entry.path, content, store)
    if content is None or not fit.is_kept:
        return content is not None
    file, weights = decode(content), fit.path.parent / "model" / weights_file(fit.seed)
    if _state(entry, file):
        return True
    if is_here := weights.is_file() and file_digest(weights) == file.attrs.get("weights"):
        entry.write_state(weights.read_bytes(), store)
    return is_here


def obtain(fits: Sequence[Fit], store: Store) -> tuple[list[Entry], int]:
    """Each fit's entry, and how many had to be fitted. A system that is built on another asks for that one's first."""
    heads = fits[0].spec.heads()
    bases = [base for fit in fits if (base := fit.base)]
    code, below = fitting_code(heads[0]), obtain(bases, store)[0] if bases else [None] * len(fits)
    entries = [Entry.of(fit, code, store, base) for fit, base in zip(fits, below, strict=True)]
    todo = [
        (f, heads, entry, code, store)
        for f, entry in zip(fits, entries, strict=True)
        if not _is_stored(f, entry, store)
    ]
    _run(fits[0].spec.system, heads[0], todo)
    return entries, len(todo)


def _save_model(kept: Sequence[tuple[Fit, Entry]], folder: Path) -> None:
    """The card goes first and comes last, so that a model is whole or is none."""
    (folder / MODEL_FILE).unlink(missing_ok=True)
    folder.mkdir(exist_ok=True)
    files = {weights_file(fit.seed): read_feature(entry.path) for fit, entry in kept}
    for (name, file), (_, entry) in zip(files.items(), kept, strict=True):
        write_atomically(folder / name, _state(entry, file) or b"")
    bases = [(fit.base, entry.base) for fit, entry in kept if fit.base and entry.base]
    remove_all_but(folder, [folder / name for name in files])
    if bases:
        _save_model(bases, folder / "base")
    fit = kept[0][0]
    card = make_card(fit.spec, files, load_corpus(fit.artifacts.corpus), fit.artifacts)
    write_json(folder / MODEL_FILE, card.model_dump(mode="json"))


def train_system(system: str, artifacts: Artifacts, store: Store) -> str:
    """Returns the line that sums it up."""
    plan, folder = load_plan(system, artifacts), artifacts.fits(system)
    staleness.begin(folder)
    if plan.spec is None:
        remove_all_but(folder, [folder / staleness.RECORD])
        staleness.finish(folder, plan_record(system, artifacts))
        return f"{system}: left out, since {plan.left_out}"

    fits = fits_of(plan, artifacts)
    entries, fitted = obtain(fits, store)
    remove_all_but(folder, [folder / "model", folder / staleness.RECORD, *(fit.path for fit in fits)])
    rows, on_test, columns = [], [], prediction_columns(plan.spec)
    for fit, entry in zip(fits, entries, strict=True):
        write_atomically(fit.path, entry.path.read_bytes())
        predictions, part = read_feature(fit.path)["predictions"], "test" if fit.split.name == FULL else fit.split.name
        pairs = zip(fit.split.held_out, predictions, strict=True)
        rows += [[id, part, fit.seed, *prediction_cells(plan.spec, row)] for id, row in pairs]
        on_test += [predictions] if fit.is_kept else []
    write_text(folder / "predictions.csv", to_csv(["id", "part", "seed", *columns], rows))
    if on_test:
        _save_model([pair for pair in zip(fits, entries, strict=True) if pair[0].is_kept], folder / "model")
        pairs = zip(plan.splits[-1].held_out, np.mean(on_test, 0), strict=True)
        write_text(
            folder / "test_predictions.csv",
            to_csv(["id", *columns], ([id, *prediction_cells(plan.spec, row)] for id, row in pairs)),
        )
    cuts = {id: sorted(example.cut) for id, example in fits[0].data.examples.items() if example.cut}
    staleness.finish(folder, plan_record(system, artifacts) | {"cut": cuts})
    return f"{system}: {fitted} fitted, {len(fits) - fitted} reused"
