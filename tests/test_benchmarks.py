"""The benchmarks time the same work on both sides. Nothing here is timed."""

import re
import subprocess
import sys

import pytest

from tests.sounds import REPOSITORY

ABSENT = ["ruamel", "h5py", "librosa", "opensmile", "dvc", "av", "soxr", "pylangacq"]


@pytest.mark.slow
def test_the_gpu_benchmark_needs_few_libraries_and_both_sides_reach_the_same_loss():
    code = f"import sys; sys.modules.update(dict.fromkeys({ABSENT})); from benchmarks.gpu import main; main()"
    small = ["--device", "cpu", "--recordings", "2", "--seconds", "2", "--layers", "1"]
    done = subprocess.run([sys.executable, "-c", code, *small], cwd=REPOSITORY, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    losses = re.findall(r"loss (\S+) against (\S+)", done.stdout)
    assert len(losses) == 2
    assert all(float(ours) == pytest.approx(float(plain), abs=2e-4) for ours, plain in losses)
