from cogspeech.corpus.records import load_corpus
from cogspeech.errors import reported
from cogspeech.study.folder import Study
from cogspeech.training.plans import check_inputs, write_plans

with reported():
    study = Study.here()
    corpus = load_corpus(study.artifacts.corpus)
    check_inputs(study, corpus)
    write_plans(study.params, corpus, study.artifacts)
