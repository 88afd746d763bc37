"""The study's words, and the order of its tables and figures."""

from osascreen.cephalogram.settings import Settings
from osascreen.evaluation.formats import counted, number
from osascreen.reports.study_contents import Report, Section, Table
from osascreen.studies.kim import figures, t_tests, tables
from osascreen.studies.kim.enrolment import Enrolled
from osascreen.studies.kim.experiments import VARIANTS, Findings
from osascreen.studies.rows import row_notes, subtitle

_FEW_TESTED = 30


def write_up(enrolled: Enrolled, found: Findings, settings: Settings, caveat: str) -> Report:
    summary = tables.summary(enrolled, found)
    sections = [
        Section(
            "The patients and their X-rays",
            figures=figures.figures_1_and_2(enrolled, found),
            tables=_filled(
                tables.split(enrolled), tables.table_1(enrolled), t_tests.unpaired(enrolled)
            ),
        ),
        Section(
            "The models",
            "The baseline learns from every X-ray, and the teacher only from machines that took "
            "both classes. The student learns from every X-ray, and from the teacher's output and "
            f"features. Each is an ImageNet ResNet-50 that reads {settings.size} pixels, kept at "
            f"the best on the validation patients of at most {counted(settings.epochs, 'epoch')}. "
            "The loss, the crop's margins and the input size are our reconstructions. Our default, "
            "a linear head on frozen features and the angles, is not in the paper.",
            figures=[figures.figure_5a(enrolled, found), *figures.figure_7(found)],
            tables=[tables.table_2(enrolled, found)],
        ),
        Section(
            "The patient, or the machine?",
            "A model that reads the patient puts a class in the same place on every machine. Where "
            "a machine took only cases, no test on this cohort can show what a model would say of "
            "that machine's non-cases.",
            figures=figures.figure_4(enrolled, found),
            tables=_filled(tables.within_machines(enrolled, found)),
        ),
        Section(
            "By severity",
            figures=figures.figures_5b_and_6(enrolled, found),
            tables=[tables.table_3(enrolled, found)],
        ),
        Section(
            "Sex, age and BMI",
            "They are joined to the pooled features, in both the teacher and the student.",
            tables=_filled(tables.table_4(enrolled, found), t_tests.paired(enrolled, found)),
        ),
    ]
    return Report(
        title="Kim's study: a lateral X-ray, with a teacher and a student",
        subtitle=subtitle(enrolled.judge, enrolled.rows),
        lead=_lead(enrolled, summary),
        summary=summary,
        sections=sections,
        notes=_notes(enrolled, found),
        caveat=caveat,
    )


def _filled(*candidates: Table) -> list[Table]:
    return [table for table in candidates if table.rows]


def _lead(enrolled: Enrolled, summary: Table) -> str:
    aurocs = {row["screener"]: number(getattr(row["auroc"], "value", None)) for row in summary.rows}
    return (
        f"On {counted(int(enrolled.test.sum()), 'test patient')}, the student's AUROC is "
        f"{aurocs['Student']} and the plain ResNet-50's {aurocs['ResNet-50 baseline']}. The "
        f"machine alone gives {aurocs['Machine alone']}; the further that is above 0.5, the more "
        "you should go by the AUROC within machines."
    )


def _notes(enrolled: Enrolled, found: Findings) -> list[str]:
    judge, tested = enrolled.judge, enrolled.y[enrolled.test]
    notes = ["The models give scores, not probabilities: none is calibrated to a clinic."]
    cases, others = (int((tested == value).sum()) for value in (1, 0))
    if min(cases, others) < _FEW_TESTED:
        notes.append(
            f"With {counted(cases, 'case')} and {counted(others, 'non-case')} tested, every "
            "figure is rough."
        )
    if lacking := [
        label.lower().replace("bmi", "BMI") for label in VARIANTS if label not in found.variants
    ]:
        notes.append(f"The table lacks what these variants need: {'; '.join(lacking)}.")
    if judge.truth.outcome.cutoff is None:
        notes.append("Without an AHI there are no classes of severity.")
    if problems := judge.patients.problems().index.nunique():
        notes.append(f"Rows with a problem: {problems:,}. predictions.csv gives each one.")
    notes += row_notes(judge, enrolled.rows)
    return [*notes, *judge.truth.notes, *enrolled.machines.notes(), *judge.patients.cohort.notes]
