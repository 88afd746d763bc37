"""The library's remedies name the command's options. These are the same remedies on the page."""

import re

_OPTIONS = "under More options"
_REMEDIES = {
    r"Choose one, for example with --sheet .*": f"Type the name of one {_OPTIONS}.",
    r"(?:Add|add) --encoding with": f"set the text encoding {_OPTIONS} to",
    r"with --encoding": _OPTIONS,
    r"with --as-of": _OPTIONS,
    r"leave --max-wait out": f"clear the longest wait {_OPTIONS}",
    r'set field = "\w+" for it in a --columns map': "choose that from its menu",
    r'give it field = "id" in a --columns map': 'choose "Id" from its menu',
    r"in a --columns map": "in a map.toml dropped with the table",
    r"and pass --columns map.toml": "and drop that with the table",
    r", or give a box": "",
    r"osascreen screen lists": "The ranked list shows",
    r"run osascreen calibrate on past": "drop a list of past",
    r"osascreen calibrate adapts": "Calibration adapts",
}


def for_the_page(message: str) -> str:
    for command, page in _REMEDIES.items():
        message = re.sub(command, page, message)
    return message.replace(". set the", ". Set the")
