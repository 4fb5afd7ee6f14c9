"""The extraction script that one would write from the libraries' docs, with every core allowed.

python -m benchmarks.ordinary_extraction FOLDER_OF_WAVS OUT [chunked] [whole] [image] [egemaps]
"""

import json
import os
import sys
from pathlib import Path


def transcripts(paths: list[Path], out: Path, chunk_length_s: int | None) -> None:
    import librosa
    from transformers import pipeline

    recogniser = pipeline("automatic-speech-recognition", model="facebook/wav2vec2-base-960h")
    clips = (librosa.load(path, sr=16_000)[0] for path in paths)
    texts = [recogniser(clip, chunk_length_s=chunk_length_s)["text"].lower() for clip in clips]
    (out / "transcripts.json").write_text(json.dumps(dict(zip((path.stem for path in paths), texts, strict=True))))


def images(paths: list[Path], out: Path) -> None:
    import librosa
    import numpy as np
    from PIL import Image

    for path in paths:
        samples, rate = librosa.load(path)
        mel = librosa.power_to_db(librosa.feature.melspectrogram(y=samples, sr=rate, n_mels=224, hop_length=1024))
        channels = (mel, librosa.feature.delta(mel), librosa.feature.delta(mel, order=2))
        np.save(out / path.stem, [Image.fromarray(c).resize((224, 224), Image.Resampling.BILINEAR) for c in channels])


def egemaps(paths: list[Path], out: Path) -> None:
    import opensmile

    smile = opensmile.Smile(
        opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals, num_workers=len(os.sched_getaffinity(0))
    )
    smile.process_files(list(map(str, paths))).to_csv(out / "egemaps.csv")


if __name__ == "__main__":
    folder, out, *works = sys.argv[1:]
    paths = sorted(Path(folder).glob("*.wav"))
    if "chunked" in works or "whole" in works:
        transcripts(paths, Path(out), 30 if "chunked" in works else None)
    if "image" in works:
        images(paths, Path(out))
    if "egemaps" in works:
        egemaps(paths, Path(out))
