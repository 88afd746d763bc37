"""The manual's links lead somewhere, and its examples work."""

import re
import shlex
import shutil
from importlib.resources import files
from pathlib import Path

import pandas as pd
import pytest
from typer.main import get_command
from typer.testing import CliRunner

from osascreen import calibrate
from osascreen.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Their examples need only tables. Those of the other pages are checked against the options.
RUN = [
    "screening.md",
    "training.md",
    "exports.md",
    "model-file.md",
    "evaluation.md",
    "architecture.md",
]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    script = re.sub(r"\\\n|\$\(.*?\)", " ", "".join(blocks(page, "sh")))
    lines = script.splitlines()
    words = [shlex.split(line, comments=True) for line in lines]
    return [each[1:] for each in words if each[:1] == ["osascreen"]]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert not [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme]


@each_page
def test_commands_name_only_options_that_exist(page):
    for words in commands(page):
        command = get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert {word for word in words if word.startswith("-")} <= {*known, "--help"}


@pytest.fixture(scope="module")
def clinic_folder(tmp_path_factory, clinic):
    folder = tmp_path_factory.mktemp("clinic")
    demo = pd.read_csv(files("osascreen") / "demo" / "synthetic-waiting-list.csv")
    demo.to_excel(folder / "waiting-list.xlsx", index=False)
    clinic(120).to_excel(folder / "past-patients.xlsx", index=False)
    calibrate(folder / "past-patients.xlsx").save(folder / "trained")
    return folder


@pytest.mark.parametrize("name", RUN)
def test_examples_run(name, clinic_folder, tmp_path, monkeypatch):
    page = ROOT / "docs" / name
    monkeypatch.chdir(shutil.copytree(clinic_folder, tmp_path / "clinic"))
    assert commands(page) or blocks(page, "python")
    for words in commands(page):
        done = CliRunner().invoke(app, words, catch_exceptions=False)
        assert done.exit_code == 0, done.output
    for code in blocks(page, "python"):
        exec(code, {})
