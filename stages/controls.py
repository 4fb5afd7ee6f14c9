from cogspeech.errors import reported
from cogspeech.study.folder import Study
from cogspeech.systems.presets import CONTROLS
from cogspeech.training.train import train_system

with reported():
    study = Study.here()
    for name in CONTROLS:
        print(train_system(name, study.artifacts, study.store), flush=True)
