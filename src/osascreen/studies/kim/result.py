"""A study's result, with a heat map for each test patient."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from osascreen.outputs import PathLike, output_paths, together, write_bytes
from osascreen.studies.result import StudyResult


@dataclass(frozen=True, repr=False, eq=False)
class KimResult(StudyResult):
    heat_maps: Mapping[str, bytes] = field(default_factory=dict)
    """JPEGs, by the file names in the predictions. They are patient data, kept off the page."""

    def save(self, folder: PathLike) -> list[Path]:
        pictures = output_paths(folder, self.heat_maps, self.inputs)
        with together(folder):
            paths = super().save(folder)
            for path, jpeg in zip(pictures, self.heat_maps.values(), strict=True):
                write_bytes(path, jpeg)
        return [*paths, *pictures]
