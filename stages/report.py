from cogspeech.errors import reported
from cogspeech.evaluation.report import write_report
from cogspeech.evaluation.results import load_results
from cogspeech.evaluation.tables import summary
from cogspeech.study import Study

with reported():
    study = Study.here()
    results = load_results(study.metrics)
    write_report(results, study.artifacts)
    print(summary(results))
