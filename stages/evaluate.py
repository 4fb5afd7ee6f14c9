from cogspeech.errors import reported
from cogspeech.evaluation.evaluate import evaluate
from cogspeech.study import Study

with reported():
    evaluate(Study.here())
