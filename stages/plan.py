from cogspeech.corpus.records import load_corpus
from cogspeech.errors import reported
from cogspeech.study import Study
from cogspeech.training.plans import write_plans

with reported():
    study = Study.here()
    write_plans(study.params, load_corpus(study.artifacts.corpus), study.artifacts)
