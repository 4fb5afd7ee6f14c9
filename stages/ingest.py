from cogspeech.corpus.ingest import describe, ingest
from cogspeech.errors import reported, warn
from cogspeech.study.folder import Study

with reported():
    corpus = ingest(Study.here())
    for note in corpus.notes:
        warn(note)
    print(describe(corpus))
