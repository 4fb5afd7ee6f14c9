from cogspeech.corpus.records import load_corpus
from cogspeech.errors import reported
from cogspeech.study.folder import Study
from cogspeech.training.splits import make_parts, save_parts

with reported():
    study = Study.here()
    save_parts(make_parts(load_corpus(study.artifacts.corpus), study.params.split), study.artifacts.splits)
