"""A failed or killed run leaves earlier results whole, and no run uses the network."""

import resource
import signal
import subprocess
import sys

import pytest

# The process dies as it is about to put a finished file in place.
KILLED = """
import os, signal, sys
sys.addaudithook(lambda event, _: event == "os.rename" and os.kill(os.getpid(), signal.SIGKILL))
from osascreen.cli.app import main
main()
"""
NO_NETWORK = """
import os, sys
def refuse(event, _):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        os._exit(99)
sys.addaudithook(refuse)
from osascreen.cli.app import main
main()
"""
EVERY_FORMAT = "csv,xlsx,html,json,fhir,patients"


def run(folder, *arguments, script=None, **options):
    start = ["-c", script] if script else ["-m", "osascreen"]
    command = [sys.executable, "-B", *start, *arguments, "-o", "out"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)


def contents(folder):
    return {path.name: path.read_bytes() for path in (folder / "out").glob("[!.]*")}


@pytest.fixture
def earlier(tmp_path, clinic):
    clinic(120).to_csv(tmp_path / "list.csv", index=False)
    assert run(tmp_path, "demo", "--format", EVERY_FORMAT).returncode == 0
    return contents(tmp_path)


def test_a_full_disk_is_a_message_and_spoils_nothing(tmp_path, earlier):
    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    for form in EVERY_FORMAT.split(","):
        done = run(tmp_path, "screen", "list.csv", "--format", form, preexec_fn=full)
        assert (done.returncode, "Cannot write" in done.stderr) == (2, True), done.stderr
        assert "Traceback" not in done.stderr
    assert contents(tmp_path) == earlier


def test_a_kill_leaves_earlier_results_whole(tmp_path, earlier):
    assert run(tmp_path, "screen", "list.csv", script=KILLED).returncode == -signal.SIGKILL
    assert {name: contents(tmp_path)[name] for name in earlier} == earlier


@pytest.mark.parametrize("command", [["screen", "--format", EVERY_FORMAT], ["train"]], ids=str)
def test_table_commands_open_no_connection(tmp_path, clinic, command):
    clinic(120).to_csv(tmp_path / "list.csv", index=False)
    assert run(tmp_path, *command, "list.csv", script=NO_NETWORK).returncode == 0
