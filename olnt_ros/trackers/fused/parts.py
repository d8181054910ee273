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
    glance: bool = True

    @classmethod
    def without(cls, name: str | None) -> "Parts":
        if name is not None and name not in cls._fields:
            raise InputError(f"there is no part {name!r}: give one of {', '.join(cls._fields)}")
        off = {name, "glance"} if name == "alignment" else {name}  # a glance is an alignment
        return cls(*(field not in off for field in cls._fields))
