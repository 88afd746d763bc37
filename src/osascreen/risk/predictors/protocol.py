"""What every fitted model offers, whichever library fitted it."""

from typing import Protocol

from osascreen.arrays import Array, Floats


class Predictor(Protocol):
    """A fitted model over imputed, standardised inputs, held as plain arrays."""

    @property
    def kind(self) -> str:
        """The name under which `load_predictor` reads `arrays()` back."""

    def margin(self, x: Floats) -> Floats:
        """One number per row, higher for higher risk. It is not a calibrated probability."""

    def contributions(self, x: Floats) -> Floats:
        """SHAP values, shaped like `x`. Each row sums to its margin minus one constant."""

    def arrays(self) -> dict[str, Array]:
        """The parameters as contiguous numeric arrays, ready for safetensors."""
