"""The parts that the benchmark can switch off, to show what each one adds."""

from typing import NamedTuple

from olnt_ros.errors import InputError


class Parts(NamedTuple):
    posterior: bool = True  # in the search for the object's place
    signatures: bool = True
    alignment: bool = True
    pool: bool = True
    search: bool = True
    audit: bool = True
    lookalikes: bool = True
    motion: bool = True

    @classmethod
    def without(cls, name: str | None) -> "Parts":
        if name is not None and name not in cls._fields:
            raise InputError(f"there is no part {name!r}: give one of {', '.join(cls._fields)}")
        return cls(*(field != name for field in cls._fields))
