"""Feature sets that fit one row a recording, as tables."""

from pathlib import Path
from typing import TYPE_CHECKING

from cogspeech.errors import UserError
from cogspeech.features.files import load_features

if TYPE_CHECKING:
    import pandas as pd


def load_table(name: str, study: str | Path | None = None) -> "pd.DataFrame":
    """`egemaps` (88 named columns) or `transcript` (`text`), indexed by recording id."""
    import pandas as pd

    if name not in ("egemaps", "transcript"):
        raise UserError(f'"{name}" is not a table. Choose egemaps or transcript.')
    features = load_features(name, study)
    if not features:
        raise UserError(f"no recording has {name} features. The extract@{name} stage says why.")
    index = pd.Index(list(features), name="id")
    if name == "transcript":
        return pd.DataFrame({"text": [" ".join(feature["words"]) for feature in features.values()]}, index)
    columns = next(iter(features.values()))["columns"]
    return pd.DataFrame([feature["values"] for feature in features.values()], index, columns)
