"""The study's words, and the order of its tables and figures."""

from osascreen.evaluation.formats import counted, p_value, percent
from osascreen.evidence import Verdict
from osascreen.evidence.models import Pair
from osascreen.reports.study_contents import Report, Section, Table
from osascreen.studies.eviosahs import audit, cases, figures, performance
from osascreen.studies.eviosahs.arms import Results
from osascreen.studies.rows import row_notes, subtitle

_FEW = 30


def write_up(results: Results, models: Pair, caveat: str) -> Report:
    enrolled = results.enrolled
    methods, paired = performance.methods(results), performance.paired(results)
    verdicts, controls = performance.verdicts(results), performance.controls(results)
    subgroups = performance.subgroups(results)
    seen, counts = audit.observations(results), audit.card_counts(results)
    sections = [
        Section("The patients", tables=[audit.flow(enrolled), audit.patients(enrolled)]),
        Section(
            "The methods",
            '"Clinical only" gives the adjudicator the clinical summary alone. "Direct" gives a '
            'vision model the photo with that summary. "Naive two-stage" adjudicates from the '
            'observations, with no cards. "Early fusion" shows the card writer the summary too. '
            'In "single model", the observer does all three steps. "Cards from landmarks" needs '
            "no language model.",
            figures=figures.figure_4(verdicts, paired),
            tables=[methods, verdicts, paired],
        ),
        Section("Ablations", tables=[performance.ablations(results)]),
        Section("The observations", figures=figures.figure_5a(seen), tables=[seen]),
        Section(
            "Does the photo matter?",
            "Each patient keeps their clinical fields, and is given another patient's photo, their "
            "own blurred, or a blank one. If performance holds, it does not come from the photo.",
            figures=figures.figure_5bc(controls),
            tables=[controls],
        ),
        Section(
            "Who is missed", figures=figures.figure_6(subgroups, counts), tables=[subgroups, counts]
        ),
        Section("Case traces", tables=[cases.overview(results), cases.accounts(results)]),
    ]
    return Report(
        title="The EviOSAHS study: evidence cards from a front photo",
        subtitle=f"{subtitle(enrolled.judge, enrolled.rows)} · "
        f"Observer: {models.vlm.name} · Text model: {models.llm.name}",
        lead=_lead(results, controls),
        summary=performance.summary(results),
        sections=sections,
        notes=_notes(results),
        caveat=caveat,
    )


def _lead(results: Results, controls: Table) -> str:
    case = results.enrolled.case
    right = results.published.referred(case) == case
    rows = {row["screener"]: row for row in controls.rows}
    clinical, shuffled = results.baselines[0], results.controls[0]
    p = rows[clinical.label]["p"]
    return (
        f"EviOSAHS found {percent(right[case].mean())} of the cases and cleared "
        f"{percent(right[~case].mean())} of the non-cases. It was right for "
        f"{percent(right.mean())} of the patients, against {percent(case.mean())} for referring "
        f"everyone and {percent((clinical.referred(case) == case).mean())} for the clinical fields "
        f"alone (McNemar p {p_value(p if isinstance(p, float) else None)}). Shuffling the photos "
        f"flipped {rows[shuffled.label]['flipped']} of {counted(len(case), 'verdict')}."
    )


def _notes(results: Results) -> list[str]:
    enrolled = results.enrolled
    judge, case = enrolled.judge, enrolled.case
    notes = [*judge.truth.notes, *judge.patients.cohort.notes, *row_notes(judge, enrolled.rows)]
    if min(case.sum(), (~case).sum()) < _FEW:
        notes.append(
            f"With {counted(int(case.sum()), 'case')} and {counted(int((~case).sum()), 'non-case')}"
            ", the intervals are wide and the tests can show only large differences."
        )
    for verdict in Verdict:
        if results.published.said(verdict).all():
            notes.append(f"Every verdict of EviOSAHS was {verdict}, so it told no patient apart.")
    return notes
