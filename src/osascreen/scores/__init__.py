"""The published scores. An unanswered item gives a range, and is never counted as no."""

from osascreen.scores.answers import Answers
from osascreen.scores.berlin import score_berlin
from osascreen.scores.epworth import score_epworth
from osascreen.scores.facts import Facts, gather_facts
from osascreen.scores.goal import GOAL
from osascreen.scores.no_apnea import NO_APNEA
from osascreen.scores.nosas import NOSAS
from osascreen.scores.osa50 import OSA50
from osascreen.scores.points import Risk, Scored
from osascreen.scores.stop_bang import score_stop_bang

__all__ = ["Answers", "Facts", "Risk", "Scored", "gather_facts", "score_all"]


def score_all(facts: Facts, *, neck_by_sex: bool = False) -> dict[str, Scored]:
    """All seven scores, by name, in the order of `screening.csv`."""
    scores = [
        score_stop_bang(facts, neck_by_sex=neck_by_sex),
        *(score.score(facts) for score in (NOSAS, NO_APNEA, GOAL, OSA50)),
        score_berlin(facts),
        score_epworth(facts),
    ]
    return {score.name: score for score in scores}
