"""Users' text can hold line breaks, and control codes that a terminal or an SVG would act on."""


def printable(text: str) -> str:
    """The text on one line, with a space for each character that cannot be shown."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
