import sys

from cogspeech.corpus.records import load_corpus
from cogspeech.errors import reported
from cogspeech.study.folder import Study
from cogspeech.systems.specs import Spec, resolve_systems
from cogspeech.training.embed import embed

with reported():
    study = Study.here()
    corpus = load_corpus(study.artifacts.corpus)
    specs = [spec for spec in resolve_systems(study.params, corpus).values() if isinstance(spec, Spec)]
    print(embed(sys.argv[1], specs, corpus.recordings, study.artifacts, study.store))
