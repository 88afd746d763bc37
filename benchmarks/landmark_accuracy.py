"""How far the X-ray landmarks and measurements lie from the orthodontists', on held-out X-rays.

    python -m benchmarks.landmark_accuracy ../shared/data/cephalograms [FOLD...]

Without a fold, this measures the shipped networks on `confounded-test.csv`. A fold is a file from
`scripts.fit_ceph_landmarks --without MAKE`, named MAKE.safetensors, and is measured on that make's
X-rays in the same file. Millimetres take Sella to Nasion as 71 mm.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.torch import load_file

from osascreen.images.backbone import load_backbone
from osascreen.images.geometry import Box
from osascreen.images.xray.landmarks import LANDMARKS, named
from osascreen.images.xray.measurements import MEASUREMENTS, measure
from osascreen.images.xray.networks import LandmarkNetworks, shipped_networks
from osascreen.images.xray.reading import read_xray
from osascreen.images.xray.refusals import refusal
from osascreen.images.xray.search import SkullSearch
from scripts.ceph_labels import LabelledXray, labelled_xrays

SELLA_NASION_MM = 71


def errors(networks: LandmarkNetworks, xrays: Iterable[LabelledXray]) -> pd.DataFrame:
    """A row for each X-ray. One that is refused still counts, if it has landmarks at all."""
    search = SkullSearch(networks, load_backbone())
    rows = []
    for xray in xrays:
        picture = read_xray(xray.path.read_bytes()).picture
        found = search.find(picture.image, Box(0, 0, *picture.image.size))
        row = {"machine": xray.machine, "refused": refusal(picture, found) is not None}
        if not isinstance(found, str):
            marks = named(xray.points)
            pixel_mm = SELLA_NASION_MM / np.linalg.norm(marks["nasion"] - marks["sella"])
            row |= named(pixel_mm * np.linalg.norm(found.points - xray.points, axis=1))
            ours, theirs = measure(found.points), measure(xray.points)
            row |= {name: ours[name] - theirs[name] for name in MEASUREMENTS}
            row["likeness"] = found.likeness.mean()
        rows.append(row)
    return pd.DataFrame(rows)


def report(table: pd.DataFrame) -> None:
    misses, differences = table[list(LANDMARKS)], table[list(MEASUREMENTS)]
    each = misses.stack().dropna()
    print(f"{len(table)} X-rays, {table.refused.sum()} refused")
    print(f"least likeness {table.likeness.min():.2f}")
    print(f"mean error {each.mean():.2f} mm (standard error {misses.mean(axis=1).sem():.2f})")
    print(f"within 2 mm {(each <= 2).mean():.1%}, within 4 mm {(each <= 4).mean():.1%}")
    machines = table.assign(mean_mm=misses.mean(axis=1)).groupby("machine")
    measurements = {
        "mean absolute": differences.abs().mean(),
        "bias": differences.mean(),
        "95% within": differences.abs().quantile(0.95),
    }
    for part in (
        machines[["mean_mm", "pronasale"]].mean().assign(xrays=machines.size()),
        misses.mean().sort_values(),
        pd.DataFrame(measurements),
    ):
        print(f"\n{part.round(3).to_string()}")


def _fold_errors(fold: Path, xrays: list[LabelledXray]) -> pd.DataFrame:
    networks = LandmarkNetworks().eval().requires_grad_(False)
    networks.load_state_dict(load_file(fold))
    return errors(networks, [xray for xray in xrays if xray.make == fold.stem])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cephalograms", type=Path)
    parser.add_argument("folds", type=Path, nargs="*")
    options = parser.parse_args()
    xrays = labelled_xrays(options.cephalograms, held_out=True)
    tables = [_fold_errors(fold, xrays) for fold in options.folds]
    report(pd.concat(tables or [errors(shipped_networks(), xrays)], ignore_index=True))


if __name__ == "__main__":
    main()
