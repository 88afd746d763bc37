"""The evidence cards of a screening: those that the user asked for, or that the model reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from osascreen import extras
from osascreen.cohort import Cohort
from osascreen.cohort.problems import gather
from osascreen.errors import InputError
from osascreen.evidence.account import Account, EvidenceOptions
from osascreen.patients import Patients, reads_written_cards, sources_of
from osascreen.risk.model import Model
from osascreen.sources import Source, Workspace

if TYPE_CHECKING:
    from osascreen.evidence.writers import Writer

_SOURCE = "evidence"


def open_sources(
    model: Model, asked: EvidenceOptions | None, cohort: Cohort, workspace: Workspace
) -> tuple[list[Source], "Writer | None"]:
    """The model's sources, and the writer of the cards to show, if any."""
    if asked is not None and not cohort.has("front_photo"):
        raise InputError(
            'Evidence cards need front photos. Give their paths in a column "front_photo", or '
            "name each after its patient's id and give their folder as --front-photos."
        )
    is_written = reads_written_cards(model)
    sources = sources_of(model, workspace, asked if is_written else None)
    if asked is None and _SOURCE not in model.sources:
        return sources, None

    extras.require("images")
    # Imported here, since a plain list needs no image library.
    from osascreen.evidence.source import EvidenceSource
    from osascreen.evidence.writers import open_writer

    for source in sources:
        if isinstance(source, EvidenceSource) and (is_written or asked is None):
            return sources, source.writer
    return sources, open_writer(asked or EvidenceOptions(), workspace, xrays=True)


@dataclass(frozen=True)
class Cards:
    accounts: Mapping[int, Account] = field(default_factory=dict)
    problems: pd.Series = field(default_factory=lambda: gather([]))
    """By position, without those that the model's own reading has reported."""
    fields: Sequence[str] = ()
    """The kinds of image that the cards come from."""
    notes: Sequence[str] = ()

    @classmethod
    def write(cls, writer: "Writer | None", patients: Patients, workspace: Workspace) -> "Cards":
        if writer is None:
            return cls()
        from osascreen.evidence.writers import write_accounts

        accounts, problems = write_accounts(writer, patients.cohort, workspace)
        for reading in patients.readings.values():
            for row, said in reading.problems.items():
                if rest := problems.pop(row, "").replace(said, "").strip():
                    problems[row] = rest
        fields = [name for name in writer.fields if patients.cohort.has(name)]
        source = patients.sources.get(_SOURCE)
        differ = source and (source.settings() != writer.settings() or "cephalogram" in fields)
        note = (
            "The model reads cards measured on the front photo alone, which differ from those "
            "shown. To see them, leave out --evidence, --vlm and --llm."
        )
        return cls(accounts, pd.Series(problems, dtype="str"), fields, [note] if differ else [])
