"""Keeping the fusion from learning which machine took an image.

A source can ignore the machine and still leave a trace of it in its score, and clinical inputs
differ between the clinics that own the machines. So where machine and outcome are associated, the
fusion, its calibration and its thresholds learn only from rows among which they are not.
"""

from dataclasses import dataclass

import numpy as np

from osascreen.arrays import Bools
from osascreen.confounding import comparable, saw_both
from osascreen.errors import InputError
from osascreen.training.judging import Judge

LEAST_COMPARABLE = 10
"""Patients of each class."""


@dataclass(frozen=True)
class Protection:
    rows: Bools
    """Those that the fusion may learn from."""
    notes: tuple[str, ...] = ()


def protect(judge: Judge, complete: Bools) -> Protection:
    """Find the comparable rows, or refuse a cohort in which the machine decides the outcome.

    `complete` are the rows that have every input.
    """
    allowed, machines = np.ones_like(judge.learnable), judge.patients.machines
    if machines is None or not (rows := judge.learnable & machines.known).any():
        return Protection(allowed)
    names, y = machines.names[rows], judge.truth.y[rows].astype(int)
    if not saw_both(names, y).any():
        raise InputError(
            " ".join(
                [
                    "No machine took X-rays of both cases and non-cases, so a model would learn "
                    "the machine, and nothing can be learned safely. Add non-cases from the cases' "
                    "machine, or cases from the other one.",
                    *machines.notes(),
                ]
            )
        )
    allowed[rows] = comparable(names, y, judge.seed)
    if allowed.all():
        return Protection(allowed)
    job = (
        "The X-ray machine is associated with the outcome. Training, counting only those who can "
        "be compared with the other class on their own machine,"
    )
    judge.require(rows & complete & allowed, job, LEAST_COMPARABLE)
    note = (
        "The X-ray machine is associated with the outcome, so the protection is on: the final "
        f"formula was fitted on the {int(allowed[rows].sum()):,} of "
        f"{len(y):,} patients with an X-ray among whom it is not."
    )
    return Protection(allowed, (note,))
