"""Input past a limit is refused before it costs much memory or time."""

import resource
import subprocess
import sys
import zipfile

import pytest
import xlsxwriter

_MEMORY, _CPU_SECONDS = 2 * 1024**3, 20


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (_CPU_SECONDS, _CPU_SECONDS))


def many_rows(path):
    path.write_text("age,bmi\n" + "50,30\n" * 2_000_001)


def many_cells(path):
    path.write_text("age,bmi" + ",x" * 1000 + "\n" + "50,30\n" * 60_000)


def stray_cell(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["age", "bmi"])
        sheet.write(1_048_575, 16_383, "x")


def declares_3_gb(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "<sst/>")
        archive.infolist()[0].file_size = 3 * 10**9


@pytest.mark.parametrize(
    ("make", "name", "limit"),
    [
        (many_rows, "a.csv", "2,000,000 rows"),
        (many_cells, "a.csv", "50,000,000 cells"),
        (stray_cell, "a.xlsx", "50,000,000 cells"),
        (declares_3_gb, "a.xlsx", "2 GB when unpacked"),
    ],
)
def test_an_oversized_table_is_refused_under_a_cap(tmp_path, make, name, limit):
    make(tmp_path / name)
    command = [sys.executable, "-m", "osascreen", "screen", name]
    done = subprocess.run(command, cwd=tmp_path, preexec_fn=capped, capture_output=True, text=True)
    assert done.returncode == 2
    assert f"has over {limit}" in done.stderr
