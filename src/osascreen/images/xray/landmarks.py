"""The landmarks' names, and the file of the networks that find them."""

from importlib.resources import files

from osascreen.arrays import Floats

LANDMARKS = (
    *("a_point", "anterior_nasal_spine", "b_point", "menton", "nasion", "orbitale", "pogonion"),
    *("posterior_nasal_spine", "pronasale", "ramus", "sella", "articulare", "condylion"),
    *("gnathion", "gonion", "porion", "lower_2nd_pm_cusp_tip", "lower_incisor_tip"),
    *("lower_molar_cusp_tip", "upper_2nd_pm_cusp_tip", "upper_incisor_apex", "upper_incisor_tip"),
    *("upper_molar_cusp_tip", "lower_incisor_apex", "labrale_inferius", "labrale_superius"),
    *("soft_tissue_nasion", "soft_tissue_pogonion", "subnasale"),
)
"""Those of the Aariz data set (Khalid et al., 2025), in the order of every array of points."""


def named(points: Floats) -> dict[str, Floats]:
    """Each landmark's (x, y), from an array with the axes (landmark, coordinate)."""
    return dict(zip(LANDMARKS, points, strict=True))


def fitted_networks() -> bytes:
    """The weights that `scripts/fit_ceph_landmarks.py` fitted, as a safetensors file."""
    return (files("osascreen.images") / "fitted" / "ceph_landmarks.safetensors").read_bytes()
