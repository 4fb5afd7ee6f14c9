"""The table of systems and controls, and how each recipe trains them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    lr: float
    epochs: int
    batch_size: int = 8
    betas: tuple[float, float] = (0.9, 0.999)
    weight_decay: float = 0.0
    gate_lr_share: float = 1.0  # of lr, for the gates of self-attention
    balanced: bool = False  # weight the classes equally in the loss
    validation_share: float = 0.0  # above 0: lower the rate on a plateau, stop early, keep the best epoch


QUICK = Schedule(lr=3e-4, epochs=20, weight_decay=0.01, gate_lr_share=0.01, balanced=True)
PAPER = {
    "fusion": Schedule(lr=1e-5, epochs=100, validation_share=0.35),
    "linguistic": Schedule(lr=2e-5, epochs=12, betas=(0.95, 0.999)),
    "acoustic": Schedule(lr=1e-4, epochs=12, betas=(0.95, 0.999)),
}


@dataclass(frozen=True)
class System:
    family: str  # "linear", or a head in models/network.py
    inputs: tuple[str, ...]  # of training/inputs.py
    sees: str


# Each also has a line in dvc.yaml's `train` stage.
SYSTEMS = {
    "egemaps": System("linear", ("egemaps",), "eGeMAPS functionals"),
    "measures": System("linear", ("measures",), "speech rate, pauses and vocabulary"),
    "tfn": System("fusion", ("text", "image", "egemaps"), "words, the spectrogram image and eGeMAPS"),
    "tfn_text_image": System("fusion", ("text", "image"), "words and the spectrogram image"),
    "tfn_text_acoustic": System("fusion", ("text", "egemaps"), "words and eGeMAPS"),
    "words": System("linguistic", ("text",), "words"),
    "words_chars": System("linguistic", ("text", "chars"), "words and frame-level characters"),
    "acoustic": System("acoustic", ("mel",), "the spectrogram"),
    "acoustic_demographics": System("acoustic", ("mel", "demographics"), "the spectrogram, age and sex"),
    "swin_bert": System("linguistic", ("text", "mel", "demographics"), "words and the acoustic system"),
}
CONTROLS = {
    "control_majority": System("linear", (), "nothing"),
    "control_duration": System("linear", ("duration",), "the recording's length"),
    "control_demographics": System("linear", ("demographics",), "age and sex"),
    "control_silence": System("linear", ("silence",), "the sound of the pauses"),
    "control_tfidf": System("linear", ("counts",), "word counts"),
}
TRAINED = SYSTEMS | CONTROLS
