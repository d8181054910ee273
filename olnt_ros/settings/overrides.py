"""Single settings given by name, with `--set` or as keywords, over those of a file."""

import contextlib
import difflib
from collections.abc import Iterable, Mapping
from typing import Any

from olnt_ros.errors import InputError
from olnt_ros.settings.definition import Settings


def parse_assignments(texts: Iterable[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        name = name.removesuffix(":")  # ROS writes NAME:=VALUE
        if not equals or not name:
            raise InputError(f"--set has {text!r}: give NAME=VALUE")
        if name in values:
            raise InputError(f"--set has {name} twice: give it once, with ';' between its parts")
        values[name] = value
    return values


def overridden(groups: Iterable[Settings], values: Mapping[str, object]) -> list[Any]:
    """Each value goes to every group that has its name. Text is read as the setting's type."""
    groups = list(groups)
    known = {name: item for group in groups for name, item in group.definitions().items()}
    for name in values.keys() - known.keys():
        nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
        raise InputError(f"there is no setting {name!r}: did you mean {nearest!r}?")
    typed = {name: _typed(value, type(known[name].default)) for name, value in values.items()}
    return [
        group.changed({name: typed[name] for name in typed if name in group.definitions()})
        for group in groups
    ]


def _typed(value: object, kind: type) -> object:
    """What cannot be read stays text, for the setting's own check to refuse."""
    if isinstance(value, str) and kind is bool:
        return {"true": True, "false": False}.get(value.lower(), value)
    if isinstance(value, str) and kind is not str:
        with contextlib.suppress(ValueError):
            return float(value)
    return value
