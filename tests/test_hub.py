import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cogspeech.runtime import hub

CHECKPOINT = "openai/whisper-tiny"


@pytest.mark.slow
def test_a_checkpoint_that_is_partly_in_the_cache_is_completed_and_a_whole_one_needs_no_request(tmp_path):
    whole = hub.folder(CHECKPOINT, "")
    copy = Path(shutil.copytree(whole.parents[1], tmp_path / whole.parents[1].name)) / "snapshots" / whole.name
    for name in ("generation_config.json", "tokenizer_config.json"):
        (copy / name).unlink()
    code = f"from cogspeech.runtime import hub; hub.folder({CHECKPOINT!r}, '')"
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    assert {path.name for path in copy.iterdir()} >= {"generation_config.json", "tokenizer_config.json"}
    no_network = "import socket; socket.socket.connect = socket.getaddrinfo = lambda *_: exit(1); "
    subprocess.run([sys.executable, "-c", no_network + code], env=environment, check=True)
