"""The result of `evaluate`, `calibrate` and `train`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from osascreen.evaluation import Assessment, Explanation, Study, metrics_document
from osascreen.evaluation.exhibits import Exhibits
from osascreen.outputs import PathLike, output_paths, together, write_text
from osascreen.reports.csv_file import write_csv
from osascreen.risk.model import Model
from osascreen.risk.model_file import save_model

FILES = ("predictions.csv", "metrics.json", "report.html")
MODEL_FILE = "model.osa"


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """A model, and how well it did on patients whom it had not seen."""

    model: Model
    is_new: bool
    """Whether the model was made by this job, and so is saved with its figures."""
    predictions: pd.DataFrame
    """A line for every input row, as in `predictions.csv`."""
    assessment: Assessment
    study: Study
    explanation: Explanation | None
    inputs: Sequence[Path]
    exhibits: Exhibits | None = None

    def __repr__(self) -> str:
        auroc = self.assessment.metrics.auroc.value
        shown = "None" if auroc is None else f"{auroc:.3f}"
        return f"Evaluation(patients={self.assessment.flow.analysed}, auroc={shown})"

    @property
    def metrics(self) -> dict[str, Any]:
        """The content of `metrics.json`."""
        return metrics_document(self.assessment, self.study, self.explanation)

    def save(self, folder: PathLike) -> list[Path]:
        """Write the predictions, the figures, the report and any new model. Return the paths."""
        # Imported here because the plots' library takes most of a second to load.
        from osascreen.reports.evaluation import render_evaluation

        paths = output_paths(folder, (*FILES, *[MODEL_FILE] * self.is_new), self.inputs)
        page = render_evaluation(self.assessment, self.study, self.explanation, self.exhibits)
        with together(folder):
            if self.is_new:
                save_model(self.model, paths[3])
            write_csv(self.predictions, paths[0])
            write_text(paths[1], json.dumps(self.metrics, indent=1, ensure_ascii=False) + "\n")
            write_text(paths[2], page)
        return paths
