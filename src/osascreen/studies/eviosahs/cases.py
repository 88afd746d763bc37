"""One patient of each kind of outcome, traced from the observations to the verdict."""

from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np

from osascreen.evidence import Verdict
from osascreen.reports.study_contents import Column, Row, Table
from osascreen.studies.eviosahs.arms import Results


@dataclass(frozen=True)
class Case:
    letter: str
    pattern: str
    at: int
    """Among the analysed rows."""


def choose(results: Results) -> list[Case]:
    """The first patient of each pattern that occurs, so that none is picked for how it reads."""
    published, case = results.published, results.enrolled.case
    positive, negative = published.said(Verdict.POSITIVE), published.said(Verdict.NEGATIVE)
    clinical = results.baselines[0].referred(case)
    patterns = {
        "True positive, missed by clinical only": case & positive & ~clinical,
        "True positive": case & positive & clinical,
        "False positive": ~case & positive,
        "True negative": ~case & negative,
        "False negative": case & negative,
        "Unknown verdict": published.said(Verdict.UNKNOWN),
    }
    found = [(pattern, int(np.argmax(rows))) for pattern, rows in patterns.items() if rows.any()]
    return [Case(letter, *each) for letter, each in zip(ascii_uppercase, found, strict=False)]


def overview(results: Results) -> Table:
    """Cases go across, since there are more methods than cases."""
    cases, case = choose(results), results.enrolled.case
    lines = {
        "Pattern": [each.pattern for each in cases],
        "Has the outcome": ["yes" if case[each.at] else "no" for each in cases],
        "Cards": [str(results.published.evidence[each.at].counts) for each in cases],
        **{
            arm.label: [str(arm.evidence[each.at].verdict) for each in cases]
            for arm in (*results.methods, *results.ablations)
        },
    }
    names = [f"case_{each.letter.lower()}" for each in cases]
    rows: list[Row] = [
        {"line": line, **dict(zip(names, said, strict=True))} for line, said in lines.items()
    ]
    columns = [Column(name, f"Case {c.letter}") for name, c in zip(names, cases, strict=True)]
    caption = "The first patient of each pattern. They illustrate, and measure nothing."
    return Table("table-6", "Table 6. Cases", caption, [Column("line", ""), *columns], rows)


def accounts(results: Results) -> Table:
    rows: list[Row] = []
    for case in choose(results):
        evidence = results.published.evidence[case.at]
        judged, heading = evidence.adjudication, f"Case {case.letter}. {case.pattern}"
        lines = [
            *(
                (
                    card.target.label.capitalize(),
                    card.observation and f"{card.observation} (visibility {card.visibility})",
                    f"{card.direction}, {card.strength}",
                    card.problem or card.summary,
                )
                for card in evidence.cards
            ),
            (
                "Verdict",
                evidence.clinical_summary,
                f"{judged.verdict}, {judged.risk_level} risk",
                " ".join(filter(None, [judged.rationale, judged.problem])),
            ),
        ]
        names = ("step", "given", "found", "reason")
        rows += [{"case": heading, **dict(zip(names, line, strict=True))} for line in lines]
    columns = [
        Column("case", "", "group"),
        Column("step", ""),
        Column("given", "Observation, or clinical summary"),
        Column("found", "Result"),
        Column("reason", "The model's reason"),
    ]
    caption = "case-traces.csv names these patients, and holds every prompt and reply."
    return Table("cases", "Each case, card by card", caption, columns, rows)
