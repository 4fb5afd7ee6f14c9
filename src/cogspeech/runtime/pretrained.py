"""Load a checkpoint into a transformers class, and refuse one that leaves weights at random."""

from typing import Any

import torch

from cogspeech.errors import UserError
from cogspeech.runtime import hub

UNUSED_WEIGHTS = ("masked_spec_embed", "pooler.", "audio_projection.")
FILES = {
    "AutoTokenizer": ["tokenizer.json", "vocab.*", "*.model"],  # without them, every word would be unknown
    "AutoFeatureExtractor": ["preprocessor_config.json", "processor_config.json"],
}


def load(class_name: str, checkpoint: str, param: str, **options: Any) -> Any:
    """`transformers.<class_name>.from_pretrained`, for tokenizers and feature extractors too."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = hub.folder(checkpoint, param, FILES.get(class_name, hub.WEIGHT_FILES))
    try:
        return getattr(transformers, class_name).from_pretrained(folder, trust_remote_code=False, **options)
    except Exception as error:  # each file format has errors of its own
        cause = str(error).strip().partition("\n")[0]
        raise UserError(f"{checkpoint} cannot be loaded: {cause}\nSet {param} to another checkpoint.") from None


def load_weights(class_name: str, checkpoint: str, param: str, **options: Any) -> Any:
    model, report = load(class_name, checkpoint, param, dtype=torch.float32, output_loading_info=True, **options)
    missing = sorted(key for key in report["missing_keys"] if not any(part in key for part in UNUSED_WEIGHTS))
    if missing:
        raise UserError(
            f"{checkpoint} lacks {len(missing)} weights of {type(model).__name__}, such as {missing[0]}. "
            f"They would be random.\nSet {param} to a checkpoint that has them."
        )
    return model.eval()
