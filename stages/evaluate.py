from cogspeech.errors import reported
from cogspeech.reporting.evaluate import evaluate
from cogspeech.study.folder import Study

with reported():
    evaluate(Study.here())
