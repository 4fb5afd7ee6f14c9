from cogspeech.errors import reported
from cogspeech.evaluation.report import write_report
from cogspeech.evaluation.results import load_results, with_ids
from cogspeech.evaluation.tables import summary
from cogspeech.study import Study

with reported():
    study = Study.here()
    results = with_ids(load_results(study), study)
    write_report(results, study.artifacts)
    print(summary(results))
