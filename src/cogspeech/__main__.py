"""Start the command line. Inside a study it is the study's own copy of the code that runs, as in its stages."""

import io
import os
import sys
from pathlib import Path

from cogspeech import __version__
from cogspeech.errors import warn
from cogspeech.pinning import SOURCE, pinned_version, study_root


def main() -> None:
    root = study_root(Path.cwd())
    pinned = root and pinned_version(root)
    if root and pinned and sys.argv[1:2] != ["init"] and not (root / SOURCE).samefile(Path(__file__).parent):
        if pinned != __version__:
            warn(f"this study runs cogspeech {pinned}. `cogspeech init --upgrade {root}` brings it to {__version__}.")
        environment = os.environ | {"PYTHONPATH": str((root / SOURCE).parent)}
        os.execve(sys.executable, [sys.executable, "-P", "-m", "cogspeech", *sys.argv[1:]], environment)

    from cogspeech import cli

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a CSV does not depend on the locale
    cli.run()


if __name__ == "__main__":
    main()
