"""What an extractor is given, and what it returns."""

import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np

Settings = dict[str, Any]  # its "model", if any, is a resolved checkpoint


@dataclass(frozen=True)
class Machine:
    """What one job may use. Neither changes the result's key."""

    device: str = "cpu"
    threads: int = 1


@dataclass(frozen=True)
class Feature:
    arrays: dict[str, "np.ndarray"]
    attrs: dict[str, Any] = field(default_factory=dict)

    def __getitem__(self, name: str) -> "np.ndarray":
        return self.arrays[name]

    def json(self, name: str) -> Any:
        """An attribute that was written as a dictionary."""
        return json.loads(self.attrs[name])
