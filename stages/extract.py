import sys

from cogspeech.errors import reported
from cogspeech.features.plans import extract_feature
from cogspeech.study.folder import Study

with reported():
    print(extract_feature(sys.argv[1], Study.here()))
