"""How figures are written, in the report and in the sentences of `metrics.json`."""

from osascreen.evaluation.estimates import Estimate
from osascreen.plurals import counted as counted

UNKNOWN = "unknown"


def number(value: float | None, digits: int = 3, signed: bool = False) -> str:
    """`0.873`, or `+0.012` for a difference."""
    if value is None:
        return UNKNOWN
    return f"{value:{'+' if signed else ''}z,.{digits}f}".replace("-", "−")


def percent(value: float | None, digits: int = 1) -> str:
    """`87.3%`."""
    return UNKNOWN if value is None else f"{number(100 * value, digits)}%"


def interval(estimate: Estimate, as_percent: bool = False, digits: int = 3) -> str:
    """`0.841–0.902`, `84.1–90.2` beside a percentage, or `−0.036 to 0.043` below zero."""
    if estimate.low is None or estimate.high is None:
        return UNKNOWN
    scale, digits = (100, 1) if as_percent else (1, digits)
    between = " to " if estimate.low < 0 else "–"
    return between.join(number(scale * end, digits) for end in (estimate.low, estimate.high))


def with_interval(estimate: Estimate, as_percent: bool = False, digits: int = 3) -> str:
    """`0.873 (95% CI 0.841–0.902)`."""
    if estimate.value is None:
        return UNKNOWN
    value = percent(estimate.value) if as_percent else number(estimate.value, digits)
    return f"{value} (95% CI {interval(estimate, as_percent, digits)})"


def p_value(p: float | None) -> str:
    """`0.778`, or `<0.001`."""
    return "<0.001" if p is not None and p < 0.001 else number(p)
