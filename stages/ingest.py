from cogspeech.corpus.ingest import describe, read_corpus, refuse_if_git_would_commit
from cogspeech.corpus.records import save_corpus
from cogspeech.errors import reported, warn
from cogspeech.study import Study

with reported():
    study = Study.here()
    params = study.params
    refuse_if_git_would_commit(study.root, study.corpus_root)
    corpus = read_corpus(params.corpus.path, params.corpus, params.split.folds, study.store)
    save_corpus(corpus, study.artifacts.corpus)
    for note in corpus.notes:
        warn(note)
    print(describe(corpus))
