"""Results within groups of patients: by who they are, by severity, and by site left out."""

from dataclasses import dataclass

import numpy as np

from osascreen.arrays import Bools, Floats
from osascreen.evaluation.auroc import auroc_estimate
from osascreen.evaluation.calibration import Calibration, check_calibration
from osascreen.evaluation.estimates import Estimate, Proportion, proportion
from osascreen.evaluation.groupings import groupings, named_groups, severity_groups
from osascreen.evaluation.sample import Sample


@dataclass(frozen=True)
class Subgroup:
    """`reached` is the share of the group's cases that get one of the slots, if there are any."""

    label: str
    patients: int
    sensitivity: Proportion
    specificity: Proportion
    auroc: Estimate
    reached: Proportion | None


@dataclass(frozen=True)
class SeverityClass:
    """The shares of a class that are referred, and that get one of the slots."""

    label: str
    referred: Proportion
    median_probability: float | None
    reached: Proportion | None


@dataclass(frozen=True)
class LeftOutSite:
    """A site's patients, scored by a model that was fitted on the other sites."""

    label: str
    auroc: Estimate
    calibration: Calibration


def by_subgroup(sample: Sample, has_slot: Bools | None) -> dict[str, tuple[Subgroup, ...]]:
    """The decision rule and the probability within each group."""

    def describe(label: str, rows: Bools) -> Subgroup:
        cases, others = rows & sample.case, rows & ~sample.case
        return Subgroup(
            label=label,
            patients=int(rows.sum()),
            sensitivity=_share(sample, sample.referred, cases),
            specificity=_share(sample, ~sample.referred, others),
            auroc=auroc_estimate(sample.case[rows], sample.probability[rows], sample.units[rows]),
            reached=None if has_slot is None else _share(sample, has_slot, cases),
        )

    return {
        name: tuple(describe(*group) for group in groups)
        for name, groups in groupings(sample).items()
    }


def by_severity(sample: Sample, has_slot: Bools | None) -> tuple[SeverityClass, ...]:
    """Who is referred in each class of severity; empty without an index."""

    def describe(label: str, rows: Bools) -> SeverityClass:
        probabilities = sample.probability[rows & ~np.isnan(sample.probability)]
        return SeverityClass(
            label=label,
            referred=_share(sample, sample.referred, rows),
            median_probability=float(np.median(probabilities)) if len(probabilities) else None,
            reached=None if has_slot is None else _share(sample, has_slot, rows),
        )

    return tuple(describe(*group) for group in severity_groups(sample))


def by_left_out_site(sample: Sample, probability: Floats) -> tuple[LeftOutSite, ...]:
    """Leave-one-site-out probabilities, within each site that has any."""
    sites = []
    for label, rows in named_groups(sample.patients["site"]):
        within = sample.case[rows], probability[rows], sample.units[rows]
        if calibration := check_calibration(*within):
            sites.append(LeftOutSite(label, auroc_estimate(*within), calibration))
    return tuple(sites)


def _share(sample: Sample, hit: Bools, among: Bools) -> Proportion:
    return proportion(hit[among], sample.units[among])
