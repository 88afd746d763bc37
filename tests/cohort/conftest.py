from datetime import date

import pytest

from osascreen.cohort import read_cohort


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file, exactly as given."""

    def write(content, name="list.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def read(write):
    """Read tables given as text, with a column map given as text."""

    def read(*texts, columns=None, **options):
        paths = [write(text, f"{name}.csv") for name, text in zip("abc", texts, strict=False)]
        column_map = write(columns, "map.toml") if columns else None
        return read_cohort(paths, columns=column_map, as_of=date(2026, 6, 1), **options)

    return read


@pytest.fixture
def values():
    """A field as a list, with None for unknown."""
    return lambda cohort, name: (
        cohort[name].astype(object).where(cohort[name].notna(), None).tolist()
    )
