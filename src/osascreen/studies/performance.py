"""Rows of metrics for any study's tables."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from osascreen.arrays import Bools, Floats, Ints
from osascreen.evaluation import bootstrap_metrics, roc_curve
from osascreen.evaluation.auroc import auroc_estimate
from osascreen.evaluation.formats import number
from osascreen.reports.plots.curves import Trace
from osascreen.reports.study_contents import Cell, Column
from osascreen.risk.model import Prediction

METRIC_COLUMNS = {
    column.name: column
    for column in (
        Column("patients", "Patients", "count"),
        Column("auroc", "AUROC", "number"),
        Column("auprc", "AUPRC", "number"),
        Column("sensitivity", "Sensitivity", "percent"),
        Column("specificity", "Specificity", "percent"),
        Column("accuracy", "Accuracy", "percent"),
        Column("ppv", "PPV", "percent"),
        Column("npv", "NPV", "percent"),
        Column("f1", "F1", "percent"),
        Column("threshold", "Threshold", "number"),
    )
}


@dataclass(frozen=True, eq=False)
class Contender:
    """One way to decide, with an entry for every row of the cohort."""

    label: str
    score: Floats
    referred: Bools | None = None
    """None for a score with no decision of its own."""
    threshold: Floats | None = None

    @classmethod
    def of(cls, label: str, prediction: Prediction) -> Self:
        return cls(label, prediction.probability, prediction.excess >= 0, prediction.threshold)

    @classmethod
    def rule(cls, label: str, referred: Bools) -> Self:
        """A bare decision, whose AUROC is the mean of its sensitivity and specificity."""
        return cls(label, referred.astype(float), referred)


@dataclass(frozen=True, eq=False)
class Bench:
    """The patients on whom contenders are measured, all on the same resamples."""

    outcome: Floats
    """NaN for everyone else."""
    units: Ints
    seed: int

    @property
    def rows(self) -> Bools:
        return ~np.isnan(self.outcome)

    def everyone(self) -> Contender:
        return Contender.rule("Refer everyone", np.ones(len(self.outcome), dtype=bool))

    def auroc(self, score: Floats) -> float | None:
        rows = self.rows
        return auroc_estimate(self.outcome[rows] == 1, score[rows], self.units[rows]).value

    def traces(self, *contenders: Contender) -> list[Trace]:
        """The ROC curve of each that has one, with its AUROC and a dot at its decision."""
        traces = []
        for each in contenders:
            if curve := roc_curve(self.outcome, each.score):
                note = f"({number(self.auroc(each.score))})"
                traces.append(Trace(each.label, curve, note, self._point(each.referred)))
        return traces

    def _point(self, referred: Bools | None) -> tuple[float, float] | None:
        if referred is None:
            return None
        return float(referred[self.outcome == 0].mean()), float(referred[self.outcome == 1].mean())

    def measure(self, contender: Contender) -> dict[str, Cell]:
        """A cell for each of `METRIC_COLUMNS`, and the label under `screener`."""
        referred = None if contender.referred is None else contender.referred.astype(float)
        metrics = bootstrap_metrics(
            self.outcome, contender.score, referred, self.units, seed=self.seed
        )
        limits = contender.threshold
        return {
            **vars(metrics),
            "screener": contender.label,
            "patients": int(self.rows.sum()),
            "threshold": None if limits is None else float(np.median(limits[self.rows])),
        }
