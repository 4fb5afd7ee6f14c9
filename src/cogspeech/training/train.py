"""The `train` stage: every fit of one system, its predictions, and its saved model."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cogspeech import __version__
from cogspeech.corpus.records import load_corpus
from cogspeech.features.extractors import EXTRACTORS
from cogspeech.features.files import read_feature
from cogspeech.runtime import hardware
from cogspeech.runtime.parallel import cores, on_cluster, run_all
from cogspeech.runtime.spreadsheet import to_csv
from cogspeech.runtime.store import remove_all_but
from cogspeech.study import staleness
from cogspeech.study.folder import Artifacts, write_json, write_text
from cogspeech.training.fits import Fit, fits_of, run_fit, training_code
from cogspeech.training.inputs import few_words_a_minute, words_a_minute
from cogspeech.training.plans import load_plan, plan_record
from cogspeech.training.saved import MODEL_FILE, ModelCard, prediction_cells, prediction_columns, sound_mark
from cogspeech.training.splits import FULL


def _run_each(fits: Sequence[Fit], code: dict[str, str], device: str | None, threads: int) -> None:
    for fit in fits:
        run_fit(fit, code, device, threads)


def _run(fits: Sequence[Fit], code: dict[str, str]) -> None:
    """Small fits take a core each. A fine-tuning takes a GPU, or all of the cores."""
    spec = fits[0].spec
    devices = ["cpu"] if spec.family == "linear" else hardware.devices()
    if on_cluster():
        run_all(spec.system, run_fit, [(fit, code, None, 1) for fit in fits])
    elif len(devices) > 1:
        shares = [(fits[index :: len(devices)], code, device, 1) for index, device in enumerate(devices)]
        run_all(spec.system, _run_each, shares, workers=len(devices))
    else:
        workers = cores() if spec.recipe == "quick" and devices == ["cpu"] else 1
        threads = cores() if spec.recipe == "paper" else 1
        run_all(spec.system, run_fit, [(fit, code, devices[0], threads) for fit in fits], workers=workers)


def _save_model(kept: Sequence[Fit], folder: Path) -> None:
    spec, artifacts = kept[0].spec, kept[0].artifacts
    files = [read_feature(fit.path()) for fit in kept]
    corpus = load_corpus(artifacts.corpus)
    card = ModelCard(
        cogspeech=__version__,
        spec=spec,
        sizes=files[0].json("sizes"),
        weights={f"seed{fit.seed}.safetensors": file.attrs["weights"] for fit, file in zip(kept, files, strict=True)},
        extractor_code={name: EXTRACTORS[name].code() for name in spec.features},
        audio=corpus.audio_choices(),
        labels={r.label: int(r.target or 0) for r in corpus.labelled("train") if r.label and corpus.classes},
        synthetic=corpus.synthetic,
        trained_on=sorted(sound_mark(recording.audio) for recording in corpus.labelled("train")),
        test_set=sorted(sound_mark(r.audio) for r in corpus.recordings if r.split == "test"),
        speech=corpus.is_speech,
        few_words_a_minute=few_words_a_minute(words_a_minute(corpus.labelled("train"), artifacts).values())
        if "transcript" in spec.features and corpus.is_speech
        else 0,
    )
    remove_all_but(folder, [folder / name for name in card.weights])  # the card goes first and comes last
    if spec.base:
        shutil.copytree(artifacts.fits(spec.base) / "model", folder / "base", copy_function=shutil.copyfile)
    write_json(folder / MODEL_FILE, card.model_dump(mode="json"))
    mean = np.mean([file["predictions"] for file in files], axis=0)
    rows = ([id, *prediction_cells(spec, row)] for id, row in zip(files[0]["ids"], mean, strict=True))
    write_text(folder.parent / "test_predictions.csv", to_csv(["id", *prediction_columns(spec)], rows))


def train_system(system: str, artifacts: Artifacts) -> str:
    """Returns the line that sums the stage up."""
    plan = load_plan(system, artifacts)
    folder = artifacts.fits(system)
    folder.mkdir(parents=True, exist_ok=True)
    if plan.spec is None:
        remove_all_but(folder, [])
        why = f"{system}: left out, since {plan.left_out}" if plan.left_out else f"{system}: not in systems"
        write_text(folder / "not-trained.txt", why + "\n")  # DVC would warn of an empty folder
        return why

    fits, code = fits_of(plan, artifacts), training_code(plan.spec)
    kept = [fit for fit in fits if fit.weights_path]
    staleness.begin(folder)
    remove_all_but(folder, [folder / "model", folder / staleness.RECORD, *(fit.path() for fit in fits)])
    if kept:
        (folder / "model").mkdir(exist_ok=True)
    if todo := [fit for fit in fits if not fit.is_done(code)]:
        _run(todo, code)

    rows = []
    for fit in fits:
        file = read_feature(fit.path())
        part = "test" if fit.part.name == FULL else fit.part.name
        rows += [
            [id, part, fit.seed, *prediction_cells(plan.spec, row)]
            for id, row in zip(file["ids"], file["predictions"], strict=True)
        ]
    write_text(folder / "predictions.csv", to_csv(["id", "part", "seed", *prediction_columns(plan.spec)], rows))
    if kept:
        _save_model(kept, folder / "model")
    staleness.finish(folder, plan_record(system, artifacts))
    return f"{system}: {len(todo)} fitted, {len(fits) - len(todo)} reused"
