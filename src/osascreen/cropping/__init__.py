"""The `crop` job: find the anatomy in each photo or X-ray, for checking by eye."""

from osascreen.cropping.job import crop
from osascreen.cropping.results import CroppedImage, Cropping

__all__ = ["CroppedImage", "Cropping", "crop"]
