import sys

from cogspeech.errors import reported
from cogspeech.study.folder import Study
from cogspeech.training.train import train_system

with reported():
    study = Study.here()
    print(train_system(sys.argv[1], study.artifacts, study.store))
