"""Lets a command take a dataclass of options as one parameter, which Typer cannot do."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any


def grouped(command: Callable[..., Any]) -> Callable[..., Any]:
    """Show Typer each dataclass's fields in its place, and hand `command` the filled dataclass."""
    groups = {}
    flat: list[Parameter] = []
    for name, parameter in signature(command).parameters.items():
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation):
            groups[name] = grouped(parameter.annotation)
            flat += signature(groups[name]).parameters.values()
        else:
            flat.append(parameter.replace(kind=Parameter.KEYWORD_ONLY))

    @wraps(command, assigned=("__name__", "__doc__"), updated=())
    def call(**given: Any) -> Any:
        for name, group in groups.items():
            given[name] = group(**{each: given.pop(each) for each in signature(group).parameters})
        return command(**given)

    call.__dict__["__signature__"] = Signature(flat)
    return call
