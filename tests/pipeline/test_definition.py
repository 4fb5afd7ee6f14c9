"""dvc.yaml agrees with the tables in the code."""

import subprocess
import sys

from cogspeech.features.extractors import EXTRACTORS
from cogspeech.runtime.store import PACKAGE
from cogspeech.systems.presets import TRAINED
from cogspeech.training import fits
from cogspeech.training.embed import EMBEDDERS
from tests.lab import PIPELINE


def watched(stage, key):
    item = PIPELINE[stage]["foreach"][key]
    deps = [dep.replace("${key}", key).replace("${item}", str(item)) for dep in PIPELINE[stage]["do"]["deps"]]
    return [PACKAGE.parents[1] / dep for dep in deps]


def test_each_extractor_and_system_has_a_stage_that_watches_all_the_code_in_its_key():
    tables = {
        "extract": {name: extractor.sources for name, extractor in EXTRACTORS.items()},
        "embed": {name: embedder.sources for name, embedder in EMBEDDERS.items()},
        "train": dict.fromkeys(TRAINED, fits.SOURCES),
    }
    for stage, table in tables.items():
        assert set(PIPELINE[stage]["foreach"]) == set(table)
        for key, patterns in table.items():
            for pattern in patterns:
                paths = list(PACKAGE.glob(pattern))
                assert paths, pattern
                assert all(any(path.is_relative_to(dep) for dep in watched(stage, key)) for path in paths), pattern


def test_the_command_and_the_quick_recipe_import_no_more_than_they_need():
    for module, heavy in [("cli", "numpy pydantic"), ("training.train", "torch"), ("training.neural", "transformers")]:
        code = f"import sys, cogspeech.{module}; sys.exit(any(name in sys.modules for name in {heavy.split()}))"
        assert subprocess.run([sys.executable, "-c", code]).returncode == 0, module
