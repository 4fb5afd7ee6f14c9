"""The table of extractors, and running one over a corpus."""

from collections.abc import Mapping
from pathlib import Path

from cogspeech.corpus.records import Audio
from cogspeech.errors import UserError
from cogspeech.features.feature import Settings
from cogspeech.features.materialise import Extractor, Job, Tally, materialise
from cogspeech.features.source import Source
from cogspeech.runtime import hub
from cogspeech.runtime.store import Store
from cogspeech.study.params import Params


def _extractor(name: str, libraries: str, sources: str = "", param: str | None = None) -> Extractor:
    return Extractor(
        name,
        f"features.{name}:compute",
        ("av", "soxr", "numpy", *libraries.split()),
        ("corpus/audio.py", "corpus/repairs.py", "features/source.py", f"features/{name}.py", *sources.split()),
        param,
    )


# Each has a module in this folder, a section in params.yaml and a line in dvc.yaml.
EXTRACTORS = {
    "transcript": _extractor(
        "transcript",
        "torch transformers silero-vad",
        "features/asr/*.py corpus/voice.py runtime/kernels.py runtime/pretrained.py",
        "transcript.model",
    ),
    "image": _extractor("image", "librosa scipy pillow", "features/spectrogram.py"),
    "mel": _extractor("mel", "librosa scipy", "features/spectrogram.py"),
    "egemaps": _extractor("egemaps", "opensmile"),
}
ENGLISH_MODELS = ("facebook/wav2vec2-base-960h",)


def settings_of(name: str, params: Params) -> Settings:
    settings = getattr(params, name).model_dump()
    if param := EXTRACTORS[name].param:
        settings["model"] = hub.resolve(settings["model"], param)
    return dict(settings)


def is_whisper(settings: Settings) -> bool:
    if settings["model"].startswith(ENGLISH_MODELS):
        return False  # known without a download
    return bool(hub.config(settings["model"], "transcript.model").get("model_type") == "whisper")


def check_recogniser(settings: Settings) -> None:
    if settings["model"].startswith(ENGLISH_MODELS):
        return
    if hub.config(settings["model"], "transcript.model").get("adapter_attn_dim"):
        raise UserError(
            f"{hub.public_name(settings['model'])} has an adapter for each language, as MMS does, and only its default "
            "one would be used.\nSet transcript.model to Whisper, or to a CTC checkpoint of your language."
        )


def unrecognised_languages(settings: Settings, audios: Mapping[str, Audio]) -> list[str]:
    """The corpus's languages that the recogniser would turn into garbage."""
    known = "en" if settings["model"].startswith(ENGLISH_MODELS) else settings["language"]
    others = sorted({audio.language for audio in audios.values()} - {known})
    if others and is_whisper(settings):
        multilingual = hub.config(settings["model"], "transcript.model")["vocab_size"] >= 51_865
        return [] if multilingual else others
    return others


def content_of(name: str, audio: Audio) -> list[object]:
    """What identifies the sound in a feature's key."""
    content: list[object] = [audio.sha256, audio.channel, audio.spans, audio.language if name == "transcript" else None]
    return [*content, audio.repairs] if audio.repairs else content


def extract(
    name: str, settings: Settings, audios: Mapping[str, Audio], corpus_root: Path, folder: Path, store: Store
) -> Tally:
    if name == "transcript":
        check_recogniser(settings)
    if name == "transcript" and (languages := unrecognised_languages(settings, audios)):
        print(f"transcript: none made, since the recogniser does not know {', '.join(languages)}")
        audios = {}
    jobs = [
        Job(
            id,
            audio.sha256,
            content=content_of(name, audio),
            source=Source((corpus_root / audio.path).absolute(), audio),
            cost=audio.duration_s,
        )
        for id, audio in audios.items()
    ]
    return materialise(folder, EXTRACTORS[name], settings, jobs, store)
