import sys

from cogspeech.corpus.records import load_audio_table
from cogspeech.errors import reported
from cogspeech.features.extractors import extract, settings_of
from cogspeech.study.folder import Study

with reported():
    study, name = Study.here(), sys.argv[1]
    audios = load_audio_table(study.artifacts.corpus)
    settings = settings_of(name, study.params)
    print(extract(name, settings, audios, study.corpus_root, study.artifacts.features(name), study.store))
