"""The only facts that are taken from an X-ray's header."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Header:
    machine: str | None = None
    """The manufacturer and the model."""
    spacing_mm: tuple[float, float] | None = None
    """A pixel's width and height."""

    def machine_key(self, width: float, height: float) -> str:
        """Stands in for the machine where a table names none.

        A header's machine is enough, since one machine exports several sizes.
        """
        if self.machine:
            return self.machine
        size = f"{width:.0f} × {height:.0f} pixels"
        return f"{size} of {self.spacing_mm[0]:.3g} mm" if self.spacing_mm else size
