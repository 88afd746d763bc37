"""The tables that name patients, from which any figure can be checked. They stay off the page."""

from dataclasses import asdict

import pandas as pd

from osascreen.evidence.traces import Traces
from osascreen.studies.eviosahs.arms import Results
from osascreen.studies.eviosahs.cases import choose
from osascreen.studies.rows import first_label, predictions_table


def patient_tables(results: Results, traces: Traces) -> dict[str, pd.DataFrame]:
    return {
        "predictions": _predictions(results),
        "cards": _cards(results),
        "case-traces": _case_traces(results, traces),
    }


def _named(results: Results, lines: list[dict[str, object]]) -> pd.DataFrame:
    """Put `row` and `id` in the place of `at`, which counts the analysed rows."""
    enrolled, frame = results.enrolled, pd.DataFrame(lines)
    who = enrolled.judge.lines()[["row", "id"]].iloc[enrolled.positions[frame.pop("at")]]
    return pd.concat([who.reset_index(drop=True), frame], axis=1)


def _predictions(results: Results) -> pd.DataFrame:
    """A line for every input row, with each variant's verdict."""
    enrolled = results.enrolled
    analysed = dict(zip(enrolled.fronts, results.published.evidence, strict=True))
    said = {at: evidence.problem for at, evidence in analysed.items() if evidence.problem}
    problems = pd.Series({**enrolled.refusals, **said}, dtype="str")
    verdicts = {
        arm.name: pd.Series([str(each.verdict) for each in arm.evidence], enrolled.positions)
        for arm in results.variants
    }
    columns = {"left_out": first_label(enrolled.excluded), **verdicts}
    return predictions_table(enrolled.judge, columns, problems)


def _cards(results: Results) -> pd.DataFrame:
    found = enumerate(results.published.evidence)
    return _named(results, [{"at": at, **asdict(c)} for at, each in found for c in each.cards])


def _case_traces(results: Results, traces: Traces) -> pd.DataFrame:
    """Each exchange of a case once, under the first variant that needed it."""
    lines: list[dict[str, object]] = []
    for case in choose(results):
        uses = [(key, arm) for arm in results.variants for key in arm.evidence[case.at].traces]
        first = dict(reversed(uses))
        for key in dict(uses):
            trace = traces.read(key)
            prompt = "\n\n".join(f"{m['role']}: {m['content']}" for m in trace["messages"])
            lines.append(
                {"at": case.at, "case": case.letter, "variant": first[key].label, "trace": key}
                | {"model": trace["name"], "photo": trace["photo"], "prompt": prompt}
                | {"reply": trace["reply"], "fault": trace["fault"]}
            )
    return _named(results, lines)
