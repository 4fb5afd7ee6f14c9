"""openSMILE's 88 eGeMAPSv02 functionals."""

import contextlib
from functools import cache
from pathlib import Path

import numpy as np
import opensmile

from cogspeech.features.feature import Feature, Machine, Settings
from cogspeech.features.source import Source

LARGEST_SAMPLE = 32_767 / 32_768  # openSMILE casts to 16 bits, where 1.0 would wrap round to -1.0


class _Smile(opensmile.Smile):
    """openSMILE takes only ASCII paths, and may be installed anywhere. So it is run in its own folder."""

    default_config_root = "."


@cache
def _smile() -> opensmile.Smile:
    return _Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)


def compute(source: Source, settings: Settings, machine: Machine) -> Feature:
    samples, rate = source.decode(settings["sample_rate"])
    with contextlib.chdir(Path(opensmile.__file__).with_name("core") / "config"):
        table = _smile().process_signal(samples.clip(-1, LARGEST_SAMPLE, out=samples), rate)
    return Feature(
        {"values": table.to_numpy(np.float32)[0], "columns": np.array(table.columns, str)},
        {"units": "openSMILE's, as each column's name gives them"},
    )
