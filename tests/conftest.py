import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    """The folder of real test data, which lies beside the repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the real test data in ../shared/data")
    return SHARED_DATA


def synthetic_clinic(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    male = rng.random(rows) < 0.6
    bmi = rng.normal(29, 5, rows).clip(17, 55).round(1)
    age = rng.integers(20, 80, rows)
    neck = (36 + 4 * male + 0.35 * (bmi - 29) + rng.normal(0, 2, rows)).round(1)
    load = 0.15 * (bmi - 29) + 0.03 * (age - 50) + 0.15 * (neck - 38) + rng.logistic(size=rows)
    return pd.DataFrame(
        {
            "id": [f"P{n:04}" for n in range(rows)],
            "age": age,
            "sex": np.where(male, "male", "female"),
            "bmi": bmi,
            "neck_cm": neck,
            "ahi": (15 * np.exp(0.4 * load)).clip(0, 140).round(1),
        }
    )


@pytest.fixture(scope="session")
def clinic():
    return synthetic_clinic


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    flags = ["--disable-gpu", "--disable-background-networking"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


def _instance(schema, definitions):
    if "$ref" in schema:
        return _instance(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "properties" in schema:
        return {name: _instance(part, definitions) for name, part in schema["properties"].items()}
    return schema.get("enum", ["The sign is there."])[0]


class _LanguageModel(BaseHTTPRequestHandler):
    """Gives the first answer that the schema allows."""

    def do_GET(self):
        self.respond({"data": []})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if body["model"] == "stuck":
            self.server.stuck.set()
            self.rfile.read()
            return
        schema = body["response_format"]["json_schema"]["schema"]
        message = {"content": json.dumps(_instance(schema, schema.get("$defs")))}
        self.respond({"choices": [{"message": message, "finish_reason": "stop"}]})

    def respond(self, body):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64
    stuck = threading.Event()

    def handle_error(self, *_):
        """Killed commands hang up."""


@pytest.fixture(scope="session")
def server():
    """A mock of an OpenAI-compatible server."""
    with _Server(("127.0.0.1", 0), _LanguageModel) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped_in_ci((yield))


def _fail_if_skipped_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip fails in CI. {report.longrepr}"
    return report


@pytest.fixture
def benchmark_module(monkeypatch):
    """Import a file of `benchmarks/` by name."""
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return import_module
