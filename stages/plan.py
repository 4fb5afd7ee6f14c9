from cogspeech.errors import reported
from cogspeech.study.folder import Study
from cogspeech.training.plans import write_plans

with reported():
    write_plans(Study.here())
