"""From held-out predictions to scores, intervals, comparisons and the report."""
