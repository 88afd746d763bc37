"""The content of `metrics.json`."""

from typing import Any

from osascreen.evaluation.assessment import Assessment, as_json
from osascreen.evaluation.checklist import tripod
from osascreen.evaluation.explanation import Explanation
from osascreen.evaluation.study import Study


def metrics_document(
    assessment: Assessment, study: Study, explanation: Explanation | None = None
) -> dict[str, Any]:
    """The assessment's figures, with the study's words, the TRIPOD+AI items and SHAP's ranking."""
    importance = []
    if explanation is not None:
        importance = [
            {"feature": explanation.features[column], "mean_absolute_shap": size}
            for column, size in explanation.importance()
        ]
    return {
        "study": as_json(study),
        **assessment.to_dict(),
        "importance": importance,
        "tripod": [as_json(item) for item in tripod(assessment, study)],
    }
