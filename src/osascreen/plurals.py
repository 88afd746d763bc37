"""A number with its noun."""


def counted(count: int, noun: str) -> str:
    """`1 case`, `1,204 cases`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
