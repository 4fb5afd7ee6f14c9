"""Write the synthetic demo corpus: invented picture descriptions, spoken by Piper voices.

    pip install piper-tts && python scripts/make_demo.py data/demo

The texts, pauses and table are the same on every run. Piper samples its own noise, so the
waveforms are not.
"""

import csv
import random
import sys
from pathlib import Path

import av
import numpy as np
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from cogspeech.corpus.exposure import DEMO_CHECKSUMS, checksum

SAMPLE_RATE = 16_000
BIT_RATE = 16_000
PAIRS = 24  # one control and one impaired speaker each, alike in voice, age, sex and split
TEST_PAIRS = 6
VOICES = {
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium": "f",
    "en/en_US/john/medium/en_US-john-medium": "m",
    "en/en_GB/cori/high/en_GB-cori-high": "f",
}
# One picture, a windy day at the park. Each detail: its start, a precise end and a vague end.
DETAILS = [
    ("a girl is flying", "a red kite", "one of those things"),
    ("the string is caught in", "the oak tree", "that thing there"),
    ("her father is climbing", "a wooden ladder", "up on something"),
    ("the dog has stolen", "a cheese sandwich", "some of the stuff"),
    ("the grandmother is reading", "her newspaper", "something or other"),
    ("the wind is lifting", "the picnic blanket", "the what do you call it"),
    ("a boy is feeding", "three ducks", "those things"),
    ("a bicycle is leaning on", "the iron fence", "that part over there"),
    ("the lemonade is spilling", "into the basket", "all over the place"),
    ("a man is chasing", "his straw hat", "his thing"),
    ("dark clouds are gathering", "behind the church", "back there somewhere"),
    ("two children are rowing", "across the pond", "in the thing"),
]
FILLERS = ["uh", "um", "well", "oh", "let me see"]


def describe(severity: float, rng: random.Random) -> list[tuple[str, float]]:
    """Phrases, each with the seconds of silence after it."""
    phrases = []
    for start, precise, vague in rng.sample(DETAILS, rng.randint(4, 6)):
        if rng.random() < 0.6 * severity:
            phrases.append((rng.choice(FILLERS), rng.uniform(0.2, 0.5)))
        end = vague if rng.random() < 0.8 * severity else precise
        if rng.random() < 0.6 * severity:
            phrases.append((start, rng.uniform(0.4, 1.3)))
            start = ""
        phrases.append((f"{start} {end}".strip(), rng.uniform(0.2, 0.5 + 1.2 * severity)))
    return phrases


def speak(voice: PiperVoice, phrases: list[tuple[str, float]], rng: random.Random) -> np.ndarray:
    config = SynthesisConfig(length_scale=rng.uniform(0.95, 1.15))
    rate = voice.config.sample_rate
    parts = [np.zeros(rate // 3, np.float32)]
    for text, pause_s in phrases:
        parts += [chunk.audio_float_array for chunk in voice.synthesize(text + ".", config)]
        parts.append(np.zeros(int(pause_s * rate), np.float32))
    # Playing at a slightly wrong rate gives each speaker a pitch of their own.
    samples = soxr.resample(np.concatenate(parts), rate * rng.uniform(0.93, 1.07), SAMPLE_RATE)
    room = np.random.default_rng(rng.getrandbits(32)).normal(size=len(samples))
    return (samples * rng.uniform(0.4, 0.7) + room * rng.uniform(0.001, 0.002)).astype(np.float32)


def write_opus(path: Path, samples: np.ndarray) -> None:
    frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libopus", rate=SAMPLE_RATE, layout="mono")
        stream.bit_rate = BIT_RATE
        container.mux(stream.encode(frame) + stream.encode(None))


def load_voice(name: str) -> PiperVoice:
    model, config = (hf_hub_download("rhasspy/piper-voices", name + end) for end in (".onnx", ".onnx.json"))
    return PiperVoice.load(model, config)


def main(folder: Path) -> None:
    rng = random.Random(0)
    voices = [(load_voice(name), sex) for name, sex in VOICES.items()]
    (folder / "audio").mkdir(parents=True, exist_ok=True)
    rows: list[dict[str, object]] = []
    for pair in range(PAIRS):
        voice, sex = voices[pair % len(voices)]
        age = rng.randint(58, 84)
        for label, typical in rng.sample([("control", 0.25), ("impaired", 0.7)], 2):
            severity = min(1.0, max(0.0, rng.gauss(typical, 0.15)))
            phrases = describe(severity, rng)
            name = f"demo{len(rows) + 1:02}"
            write_opus(folder / "audio" / f"{name}.opus", speak(voice, phrases, rng))
            rows.append(
                {
                    "id": name,
                    "path": f"audio/{name}.opus",
                    "speaker": name,
                    "label": label,
                    "split": "test" if pair >= PAIRS - TEST_PAIRS else "train",
                    "age": age,
                    "sex": sex,
                    "mmse": min(30, round(31 - 16 * severity + rng.gauss(0, 1.5))),
                    "transcript": " ".join(text for text, _ in phrases),
                }
            )
    with (folder / "manifest.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    files = sorted(folder.rglob("*.*"))
    DEMO_CHECKSUMS.write_text("".join(f"{checksum(path.name, path.read_bytes())}\n" for path in files))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
