"""Each variant is the one pipeline with other settings, other models or other photos."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from osascreen.evidence.measured.writer import MeasuredWriter
from osascreen.evidence.models import ModelOptions, Pair
from osascreen.evidence.photos import Photo
from osascreen.evidence.pipeline import Pipeline
from osascreen.evidence.settings import ABLATIONS, COMPARISONS, PUBLISHED, Settings
from osascreen.evidence.standing import Standing, standing
from osascreen.evidence.traces import Traces
from osascreen.studies.eviosahs.arms import Arm, Results
from osascreen.studies.eviosahs.enrolment import Enrolled

_MARKS = {each.caution: each.replace("_", " ") for each in Standing}

log = logging.getLogger("osascreen")


@dataclass(frozen=True)
class Variants:
    options: ModelOptions
    pair: Pair
    other_vlms: Sequence[str]
    other_llms: Sequence[str]
    traces: Traces
    exam: Path | None

    def check(self) -> None:
        """Stop now, and not hours later, for a model or an exam file that cannot be found."""
        standing(self.pair, self.exam)
        list(self._backbones())

    def run(self, enrolled: Enrolled) -> Results:
        def arm(
            label: str,
            settings: Settings = PUBLISHED,
            pair: Pair = self.pair,
            photos: Sequence[Photo] = enrolled.photos,
        ) -> Arm:
            log.info("%s", label)
            exam = self.exam if pair is self.pair else None
            found = Pipeline(pair, self.traces, settings, exam).run(photos, enrolled.records)
            return Arm(label, found, _MARKS[found[0].caution] if found[0].cards else None)

        published = arm("EviOSAHS")
        comparisons = [arm(name.capitalize(), each) for name, each in COMPARISONS.items()]
        ablations = [arm(name.capitalize(), each) for name, each in ABLATIONS.items()]
        controls = [
            arm("Shuffled photos", photos=enrolled.shuffled_photos()),
            arm("Blurred photos", photos=[photo.blurred() for photo in enrolled.photos]),
            arm("Blank photos", photos=[Photo.blank()] * len(enrolled.photos)),
        ]
        comparisons += [arm(*backbone) for backbone in self._backbones()]
        return Results(
            enrolled, published, [*comparisons, _measured(enrolled)], ablations, controls
        )

    def _backbones(self) -> Iterator[tuple[str, Settings, Pair]]:
        """Opened in turn, so that each one's weights are freed when the next has been reached."""
        for name in dict.fromkeys(self.other_vlms):
            pair = Pair(self.options.open_vlm(name), self.pair.llm)
            yield f"Direct: {name}", COMPARISONS["direct multimodal"], pair
            yield f"Observer: {name}", PUBLISHED, pair
        for name in dict.fromkeys(self.other_llms):
            yield f"Text model: {name}", PUBLISHED, Pair(self.pair.vlm, self.options.open_llm(name))


def _measured(enrolled: Enrolled) -> Arm:
    """What the clinic gets with no language model."""
    table = enrolled.judge.patients.cohort.table.iloc[enrolled.positions]
    found = MeasuredWriter().accounts(enumerate(enrolled.fronts.values()), table, enrolled.records)
    return Arm("Cards from landmarks", [account.evidence for account in found.values()])
