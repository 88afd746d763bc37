"""Time each job through the command, the library and the page's API, at two sizes.

    python benchmarks/interfaces.py [--rows 300] [--images 4]

The second size is ten times the first. A command's time includes start-up, and the library and the
server are warm. Each figure is one run, with an empty image cache. Tables are synthetic.
"""

import argparse
import multiprocessing
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from screening import measure, write_patients

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
FORMATS = ("csv", "xlsx", "html", "fhir", "patients")
IMAGES = {"profile": "faces/left", "front": "faces/front", "cephalogram": "cephalograms"}


@dataclass(frozen=True)
class Job:
    name: str
    size: int
    inputs: list[Path]
    options: tuple[str, ...] = ()


def write_tables(folder: Path, rows: int, images: int) -> None:
    import numpy as np
    import pandas as pd

    write_patients(rows, folder / f"{rows}.csv")
    table = pd.read_csv(folder / f"{rows}.csv").convert_dtypes()
    load = (table["Neck (cm)"].fillna(38) - 38) / 6 + np.random.default_rng(0).normal(size=rows)
    table["AHI"] = (15 * np.exp(0.7 * load)).clip(upper=150).round(1)
    table.to_csv(folder / f"{rows}.csv", index=False)
    fronts = table.head(images).assign(front_photo=pictures("front", images))
    fronts.to_csv(folder / f"fronts-{images}.csv", index=False)


def pictures(kind: str, count: int) -> list[Path]:
    return sorted((DATA / IMAGES[kind]).rglob("*.jpg"))[:count]


def jobs(folder: Path, rows: int, images: int) -> Iterator[Job]:
    table = [folder / f"{rows}.csv"]
    yield Job("check", rows, table)
    yield from (Job("screen", rows, table, ("--format", form)) for form in FORMATS)
    yield from (Job(name, rows, table) for name in ("evaluate", "calibrate", "train"))
    yield from (Job("crop", images, pictures(kind, images), ("--kind", kind)) for kind in IMAGES)
    yield Job("screen", images, [folder / f"fronts-{images}.csv"], ("--evidence",))


def by_library(job: Job, output: Path) -> None:
    import osascreen

    if job.name == "check":
        osascreen.read_cohort(job.inputs)
    elif job.name == "crop":
        osascreen.crop(job.inputs, kind=job.options[1]).save(output)
    elif job.options == ("--evidence",):
        osascreen.screen(job.inputs, evidence=True).save(output)
    else:
        getattr(osascreen, job.name)(job.inputs).save(output, *job.options[1:])


def route(job: Job) -> str | None:
    if job.name in ("evaluate", "calibrate"):
        return f"/api/tables/{job.name}?file=report.html"
    return f"/api/tables/screen?format={job.options[1]}" if "--format" in job.options else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=300)
    parser.add_argument("--images", type=int, default=4)
    given = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        sizes = [(folder, times * given.rows, times * given.images) for times in (1, 10)]
        # A child's peak memory starts from its parent's, so the commands run before any import.
        with multiprocessing.get_context("spawn").Pool(1) as worker:
            worker.starmap(write_tables, sizes)
        pairs = list(zip(*(jobs(*size) for size in sizes), strict=True))
        print(f"osascreen --help takes {measure(['-m', 'osascreen', '--help']).seconds:.2f} s")
        costs = {}
        for job in (job for pair in pairs for job in pair):
            output = [] if job.name == "check" else ["-o", folder / str(id(job))]
            costs[id(job)] = measure(
                ["-m", "osascreen", job.name, *job.inputs, *job.options, *output]
            )

        from page import ms, serving

        print(f"{'job':<26}{'size':>6}{'command, s':>12}{'MB':>6}{'library, s':>12}{'API, s':>8}")
        with serving() as page:

            def by_api(job: Job) -> None:
                sent = {"tables": ("list.csv", job.inputs[0].read_bytes())}
                page.client.post(route(job), files=sent).raise_for_status()

            for small, large in pairs:
                # The first of the three only warms up.
                for at, job in enumerate((small, small, large)):
                    library = ms(lambda job=job: by_library(job, folder / "library")) / 1000
                    api = f"{ms(lambda job=job: by_api(job)) / 1000:.2f}" if route(job) else ""
                    cost, label = costs[id(job)], " ".join([job.name, *job.options])
                    if at:
                        print(
                            f"{label:<26}{job.size:>6}{cost.seconds:>12.2f}"
                            f"{cost.megabytes:>6.0f}{library:>12.2f}{api:>8}"
                        )


if __name__ == "__main__":
    main()
