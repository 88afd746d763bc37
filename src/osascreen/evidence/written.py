"""Cards for a cohort, written by language models."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from osascreen.evidence import prompting
from osascreen.evidence.account import Account
from osascreen.evidence.cards import Card, Target
from osascreen.evidence.clinical import Clinical
from osascreen.evidence.fronts import Front
from osascreen.evidence.models import ModelOptions, Pair
from osascreen.evidence.photos import Photo
from osascreen.evidence.pipeline import Pipeline
from osascreen.evidence.standing import candidate, standing
from osascreen.evidence.steps import Steps
from osascreen.evidence.traces import Traces
from osascreen.images.drawing import encoded


@dataclass(frozen=True)
class LanguageWriter:
    """Implements `osascreen.evidence.writers.Writer`."""

    options: ModelOptions
    pair: Pair
    traces: Traces
    exam: Path | None

    @property
    def fields(self) -> Sequence[str]:
        return ["front_photo"]

    def settings(self) -> dict[str, Any]:
        """No address: a model file must never be able to send a photo anywhere."""
        return {
            "cards": "written",
            "vlm": self.options.vlm,
            "llm": self.options.llm,
            "served": bool(self.options.server or self.options.llm_server),
            "prompts": prompting.version(),
            "candidate": candidate(self.pair),
            "caution": standing(self.pair, self.exam).caution or "",
        }

    def cards(
        self, fronts: Iterable[tuple[int, Front]], patients: pd.DataFrame
    ) -> dict[int, Sequence[Card]]:
        """The pipeline's first two steps, which see the photo alone."""
        photos = {row: Photo.of(front.crop) for row, front in fronts}
        steps = Steps(self.pair.vlm, self.pair.llm, self.traces)
        seen = [each.value for each in steps.observe(list(photos.values()))]
        cards = (each.value for each in steps.write_cards(seen))
        return {row: [next(cards) for _ in Target] for row in photos}

    def accounts(
        self,
        fronts: Iterable[tuple[int, Front]],
        patients: pd.DataFrame,
        clinical: Sequence[Clinical],
    ) -> dict[int, Account]:
        photos = {row: Photo.of(front.crop) for row, front in fronts}
        pipeline = Pipeline(self.pair, self.traces, exam=self.exam)
        found = pipeline.run(list(photos.values()), [clinical[row] for row in photos])
        return {
            row: Account(evidence, encoded(photo.image))
            for (row, photo), evidence in zip(photos.items(), found, strict=True)
        }
