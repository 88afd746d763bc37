"""Filling the page's templates."""

from functools import cache
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from osascreen.reports import screening_words as words
from osascreen.reports.page import data_uri
from osascreen.web import limits
from osascreen.web.wording import for_the_page


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("osascreen.web"),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"words": words, "limits": limits, "version": version("osascreen")}
    environment.filters |= {
        "capital": words.capital,
        "data_uri": data_uri,
        "for_the_page": for_the_page,
        "grouped": "{:,}".format,
    }
    return environment


def render(template: str, **context: object) -> str:
    """Every value is escaped."""
    return _environment().get_template(template).render(**context)
