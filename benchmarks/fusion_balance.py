"""Whether `tfn` under the paper recipe learns a signal in any one branch, with the real encoders.

    python -m benchmarks.fusion_balance tfn:text tfn_text_image:text tfn:egemaps egemaps:egemaps

Each job is a system and the branch with the signal. 70 made-up people train, and 200 are scored. The texts are short
and the images small, so that a fit takes minutes on a CPU.
"""

import argparse

import numpy as np
import torch

from cogspeech.corpus.records import Corpus
from cogspeech.features.checkpoints import tokenise
from cogspeech.study.params import Params
from cogspeech.systems.head import VECTOR, Example, Labelled
from cogspeech.systems.resolve import make_spec

TRAIN, SCORED = 70, 200
WORDS = ["the", "a", "boy", "girl", "jar", "falls", "takes", "water", "sink", "stool", "window", "plate", "is", "and"]
FILLERS = ["uh", "um", "thing"]


def person(label: int, branch: str, direction: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    filler_share = 0.05 + 0.3 * label if branch == "text" else 0.2
    words = [rng.choice(FILLERS if rng.random() < filler_share else WORDS) for _ in range(14)]
    image = 0.7 * np.kron(rng.random((3, 16, 16)), np.ones((4, 4)))
    image[:, :24] += 0.25 * label * (branch == "image")
    return {
        "text": tokenise(Params().text.model, " ".join(words))[0],
        "image": image.astype(np.float32),
        VECTOR: (rng.normal(size=88) + 4 * label * direction * (branch == "egemaps")).astype(np.float32),
    }


def accuracy(system: str, branch: str, shortcut: bool, seed: int) -> float:
    rng, labels = np.random.default_rng(seed), np.arange(TRAIN + SCORED) % 2
    direction = rng.normal(size=88) / np.sqrt(88)
    people = [person(label, branch, direction, rng) for label in labels]
    params = Params(recipe="paper", settings={} if shortcut else {system: {"shortcut": False}})
    spec = make_spec(system, params, Corpus([], classes=["a", "b"]))
    examples = [Example({slot: values[slot] for slot in spec.slots}) for values in people]
    training = Labelled(examples[:TRAIN], labels[:TRAIN], np.arange(TRAIN).astype(str))
    chances = spec.heads()[0].train(spec.task(seed), training).predict(examples[TRAIN:])
    return float((chances.argmax(1) == labels[TRAIN:]).mean())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-shortcut", action="store_true")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    for job in arguments.jobs:
        system, branch = job.split(":")
        print(job, f"{accuracy(system, branch, not arguments.no_shortcut, arguments.seed):.2f}", flush=True)
