"""How a setting is declared and checked."""

import dataclasses
import difflib
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from olnt_ros.errors import InputError

Value = TypeVar("Value", bool, int, float, str)
Group = TypeVar("Group", bound="Settings")


@dataclass(frozen=True)
class Setting:
    """One setting. Its type is that of its default."""

    default: bool | int | float | str
    help: str
    unit: str = ""
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()

    def checked(self, name: str, value: object) -> Any:
        kind = type(self.default)
        if kind is float and type(value) is int and abs(value) <= sys.float_info.max:
            value = float(value)
        if kind is int and isinstance(value, float) and value.is_integer():
            value = int(value)
        if not isinstance(value, kind) or isinstance(value, bool) != (kind is bool):
            quotes = ", in quotes" if kind is str and not self.choices else ""
            raise InputError(f"{name} is {value!r}: give {self.allowed}{quotes}")
        outside = (
            isinstance(value, int | float)
            and self.limits is not None
            and not self.limits[0] <= value <= self.limits[1]
        )
        if outside or (self.choices and value not in self.choices):
            raise InputError(f"{name} is {value!r}: give {self.allowed}")
        return value

    @property
    def allowed(self) -> str:
        if self.choices:
            return "one of " + ", ".join(self.choices)
        kind = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
        limits = " from {:.10g} to {:.10g}".format(*self.limits) if self.limits else ""
        return kind[type(self.default)] + limits + (f" ({self.unit})" if self.unit else "")


def setting(default: Value, help: str, **details: Any) -> Value:
    """Declare a field of a `Settings` dataclass; the details are those of `Setting`."""
    definition = Setting(default, help, **details)
    return dataclasses.field(default=default, metadata={"setting": definition})


@dataclass(frozen=True)
class Settings:
    """A frozen group of settings, checked whenever one is made."""

    def __post_init__(self) -> None:
        for name, definition in self.definitions().items():
            object.__setattr__(self, name, definition.checked(name, getattr(self, name)))

    @classmethod
    def definitions(cls) -> dict[str, Setting]:
        return {field.name: field.metadata["setting"] for field in dataclasses.fields(cls)}

    def changed(self: Group, values: Mapping[str, object]) -> Group:
        """A copy with these values. An unknown name is refused, with the nearest known one."""
        names = self.definitions()
        for name in values:
            if name not in names:
                nearest = difflib.get_close_matches(str(name), names, n=1, cutoff=0)[0]
                raise InputError(f"there is no setting {name!r}: did you mean {nearest!r}?")
        return dataclasses.replace(self, **values)
