"""Putting doubts to the user: as a message, or as a column map to edit."""

from collections import Counter
from collections.abc import Iterator, Sequence

from osascreen.cohort.column_map import FORMAT, IGNORE, ColumnMap, codes_line, quote, section
from osascreen.cohort.columns import Column
from osascreen.cohort.table import Table


def doubts_message(tables: Sequence[Table]) -> str:
    """Explain every doubt with the lines that settle it; empty when there is none."""
    parts = []
    for key, table, column in _keyed(tables):
        if column.doubt:
            parts.append(f'{table.sheet.name}: column "{column.name}" {column.doubt.cause}.')
            for case, lines in column.doubt.options.items():
                parts.append(
                    "\n".join(f"    {line}" for line in (f"# {case}", section(key), *lines))
                )
    if not parts:
        return ""
    remedy = (
        "Put the lines that are true in a file map.toml and add --columns map.toml. "
        "To have that file written for you, run osascreen check with --write-columns map.toml."
    )
    return "\n\n".join([*parts, remedy])


def draft_column_map(tables: Sequence[Table], given: ColumnMap) -> str:
    """Write a map of how each column was read. Doubts stay open until a line is uncommented."""
    lines = [
        "# How osascreen reads each column. Edit it, then pass it with --columns.",
        "# A column can have these settings:",
        f'#   field = "neck_cm"      what it holds, or "{IGNORE}"',
        '#   unit = "in"            m, cm, mm, in, kg or lb',
        '#   codes = { "1" = "male", "2" = "female" }',
        '#   missing = ["-1", "999"]',
        '#   date_order = "dmy"     or "mdy" or "ymd"',
        f"format = {FORMAT}",
        f"missing = {_list(given.missing)}  # marks that mean unknown in every column",
    ]
    for key, table, column in _keyed(tables):
        lines += ["", section(key), *_settings(column, given, table.sheet.name)]
    return "\n".join(lines) + "\n"


def _settings(column: Column, given: ColumnMap, table: str) -> Iterator[str]:
    rule = column.rule
    # TOML allows a setting once, so none is written beside the lines on offer for it.
    offered = [line for ls in column.doubt.options.values() for line in ls] if column.doubt else []
    if column.note:
        yield f"# This column {column.note}"
    if column.doubt:
        cause = " ".join(column.doubt.cause.split())
        yield f"# TO SETTLE: this column {cause}. Remove the # from the line that is true."
        for case, lines in column.doubt.options.items():
            yield from (f"# {line}  # {case}" for line in lines)
    if column.field is None:
        ignored = given.rule_for(table, column.name).field == IGNORE
        yield f'field = "{IGNORE}"' if ignored else '# Not used. To use it, add: field = "..."'
    elif any(line.startswith("field") for line in offered):
        if rule.field:
            yield f'# field = "{rule.field}"  # to keep this one'
    elif rule.field or not offered:
        yield f'field = "{column.field.name}"'
    if rule.unit and not any(line.startswith("unit") for line in offered):
        yield f'unit = "{rule.unit}"'
    if rule.codes and not any(line.startswith("codes") for line in offered):
        yield codes_line(rule.codes)
    if rule.missing - given.missing:
        yield f"missing = {_list(rule.missing - given.missing)}"
    if rule.date_order:
        yield f'date_order = "{rule.date_order}"'


def _list(marks: frozenset[str]) -> str:
    return f"[{', '.join(map(quote, sorted(marks)))}]"


def _keyed(tables: Sequence[Table]) -> Iterator[tuple[str, Table, Column]]:
    uses = Counter(column.name for table in tables for column in table.columns)
    for table in tables:
        for column in table.columns:
            shared = uses[column.name] > 1
            yield f"{table.sheet.name}/{column.name}" if shared else column.name, table, column
