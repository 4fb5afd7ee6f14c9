import sys

from cogspeech.errors import reported
from cogspeech.inference.external import score_external
from cogspeech.study.folder import Study

with reported():
    print(score_external(sys.argv[1], Study.here()))
