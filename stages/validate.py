from cogspeech.corpus.records import load_corpus
from cogspeech.errors import reported
from cogspeech.study.folder import Study, write_text
from cogspeech.systems.specs import resolve_systems

with reported():
    study = Study.here()
    resolve_systems(study.params, load_corpus(study.artifacts.corpus))
    write_text(study.artifacts.root / "valid", "params.yaml fits the corpus\n")
