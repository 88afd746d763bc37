"""Rendering a self-contained HTML page from a template."""

import base64
from functools import cache
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined


def data_uri(content: bytes, media_type: str) -> str:
    """Embed a file in a page."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("osascreen.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["data_uri"] = data_uri
    return environment


def render(template: str, **context: object) -> str:
    """Fill a template from `templates/`. Every value is escaped."""
    return _environment().get_template(template).render(version=version("osascreen"), **context)
