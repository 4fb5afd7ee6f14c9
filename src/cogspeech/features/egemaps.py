"""openSMILE's 88 eGeMAPSv02 functionals."""

import contextlib
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from cogspeech.features.extractor import Extractor
from cogspeech.features.feature import Feature
from cogspeech.features.source import Source
from cogspeech.settings import SampleRate

LARGEST_SAMPLE = 32_767 / 32_768  # openSMILE casts to 16 bits, where 1.0 would wrap round to -1.0


@cache
def _smile() -> Any:
    import opensmile

    class Smile(opensmile.Smile):
        default_config_root = "."

    return Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)


class Egemaps(Extractor):
    may_lack: ClassVar = False
    hears_language: ClassVar = False

    sample_rate: SampleRate | None = 16_000

    def compute(self, source: Source) -> Feature:
        import numpy as np
        import opensmile

        samples, rate = source.decode(self.sample_rate)
        # openSMILE takes only ASCII paths, and may be installed anywhere. So it is run in its own folder.
        with contextlib.chdir(Path(opensmile.__file__).with_name("core") / "config"):
            table = _smile().process_signal(samples.clip(-1, LARGEST_SAMPLE, out=samples), rate)
        return Feature(
            {"values": table.to_numpy(np.float32)[0], "columns": np.array(table.columns, str)},
            {"units": "openSMILE's, as each column's name gives them"},
        )
