"""Words with their times and, from a CTC model, the symbol of every frame."""

import torch

from cogspeech.features.asr import SAMPLE_RATE, ctc, whisper
from cogspeech.features.extractors import is_whisper
from cogspeech.features.feature import Feature, Machine, Settings
from cogspeech.features.source import Source
from cogspeech.runtime.hardware import torch_threads


def compute(source: Source, settings: Settings, machine: Machine) -> Feature:
    samples, _ = source.decode(SAMPLE_RATE)
    with torch_threads(1), torch.no_grad():
        if is_whisper(settings):
            return whisper.transcribe(samples, settings["model"], source.audio.language, machine.device)
        return ctc.transcribe(samples, settings, machine)
