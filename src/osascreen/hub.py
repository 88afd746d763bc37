"""Downloads from the Hugging Face hub, which is asked only for a model that is not on disk."""

from collections.abc import Iterator
from contextlib import contextmanager

from osascreen.errors import InputError


@contextmanager
def fetching(name: str, remedy: str) -> Iterator[None]:
    """Call the hub inside this: it sends no telemetry, and a failure becomes a message."""
    from huggingface_hub import constants

    # The hub passes this on to hf_xet, its native downloader, which has telemetry of its own.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        yield
    except Exception as error:  # The hub passes on the errors of whichever transport it used.
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise InputError(
            f"{name} cannot be fetched from the Hugging Face hub ({cause}). {remedy}"
        ) from error
