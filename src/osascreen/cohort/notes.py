"""What the user should know about the tables as a whole."""

import re
from collections.abc import Iterable, Iterator, Sequence

from osascreen.cohort.cohort import Cohort
from osascreen.cohort.column_map import ColumnMap
from osascreen.cohort.fields import FIELDS
from osascreen.cohort.garbled import garbled_note
from osascreen.cohort.headers import resembles
from osascreen.cohort.table import Table
from osascreen.cohort.vocabulary import fold

_MOST_NAMED = 12
_CONTACT = re.compile("name|^nom|apellido|phone|^tel|mobile|mail|address|이름|성명|전화|姓名|电话")


def table_notes(tables: Sequence[Table], column_map: ColumnMap) -> list[str]:
    used = {column_map.key_for(t.sheet.name, c.name) for t in tables for c in t.columns}
    notes = [f'The map\'s "{key}" is in no table.' for key in column_map.rules if key not in used]
    given = {name for table in tables for name in table.fields}
    for table in tables:
        notes += [f"{table.sheet.name}: {note}" for note in _notes(table, given, column_map)]
    return notes


def unread_note(cohort: Cohort, read: Iterable[str]) -> list[str]:
    """Name the other columns that could hold an answer, but for those that a model has `read`."""
    used = set(map(fold, read))
    words = {f'"{name}"': fold(str(name)) for name in cohort.other_columns}
    names = [name for name, word in words.items() if word not in used and not _CONTACT.search(word)]
    if not names:
        return []
    more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
    return [
        f"Not read, only carried along: {', '.join(names[:_MOST_NAMED])}{more}. If one of these "
        "columns holds an answer, give it a usual header or map it to its field."
    ]


def _notes(table: Table, given: set[str], column_map: ColumnMap) -> Iterator[str]:
    sheet = table.sheet
    for column in table.columns:
        if column.note:
            yield f'column "{column.name}" {column.note}'
        elif column.field is None and column_map.key_for(sheet.name, column.name) is None:
            name = resembles(column.name)
            if name and name not in given:
                yield (
                    f'column "{column.name}" was not used. If it gives the {FIELDS[name].label}, '
                    f'set field = "{name}" for it in a --columns map.'
                )
    yield from garbled_note(sheet, table.columns)
