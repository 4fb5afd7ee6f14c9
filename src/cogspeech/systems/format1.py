"""Read a model that was saved in format 1, where a system was a family and not a head."""

from typing import Any

from safetensors.numpy import load, save

from cogspeech.systems.head import SCALING, VECTOR
from cogspeech.systems.presets import SYSTEMS

FEATURE_OF = {"text": "transcript", "chars": "transcript", "measures": "transcript", "image": "image", "mel": "mel"}


def _input(name: str, old: dict[str, Any]) -> dict[str, Any]:
    feature = FEATURE_OF.get(name, name)
    return {
        "name": name,
        "kind": VECTOR if name == "egemaps" else name,
        "slot": VECTOR if name in ("egemaps", "measures") else name,
        "feature": None
        if feature not in old["features"] or (name == "text" and old["text"]["source"] == "manual")
        else feature,
        "encoder": old["encoders"].get(name),
        "frozen": name in old["encoders"] and old["recipe"] == "quick",
    }


def upgraded_card(card: dict[str, Any], base_spec: dict[str, Any] | None) -> dict[str, Any]:
    old = card["spec"]
    settings = {"c": old["c"]}
    if old["schedule"]:
        settings = {"recipe": old["recipe"]} | {key: old["schedule"][key] for key in ("epochs", "lr", "batch_size")}
        settings |= {"shortcut": False} if old["family"] == "fusion" else {}
    spec = {key: old[key] for key in ("system", "target", "classes", "text", "demographics")} | {
        "sees": SYSTEMS[old["system"]]["sees"],
        "head": old["family"],
        "candidates": [settings],
        "inputs": [_input(name, old) for name in old["inputs"]],
        "features": {name: {"extractor": name, "settings": each} for name, each in old["features"].items()},
        "base": base_spec,
    }
    return {key: value for key, value in card.items() if key != "extractor_code"} | {
        "spec": spec,
        "sizes": {VECTOR if name == "egemaps" else name: size for name, size in card["sizes"].items()},
        "code": card["extractor_code"],
    }


def upgraded_weights(content: bytes) -> bytes:
    renamed = dict(zip(("mean", "scale"), SCALING, strict=False))
    arrays = load(content).items()
    return bytes(
        save({renamed.get(name, name.replace("branches.egemaps.", f"branches.{VECTOR}.")): x for name, x in arrays})
    )
