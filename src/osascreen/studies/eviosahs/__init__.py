"""The EviOSAHS experiment: its comparisons, ablations and controls, as settings of one pipeline."""

from osascreen.studies.eviosahs.recipe import study_eviosahs

__all__ = ["study_eviosahs"]
