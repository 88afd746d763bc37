"""Rendering a self-contained HTML page from a template."""

import base64
from functools import cache
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined


def data_uri(content: bytes, media_type: str) -> str:
    """Embed a file in a page."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


@cache
def templates(package: str) -> Environment:
    """A package's `templates` folder. Every value is escaped."""
    environment = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["version"] = version("osascreen")
    environment.filters["data_uri"] = data_uri
    return environment


def render(template: str, **context: object) -> str:
    return templates("osascreen.reports").get_template(template).render(**context)
