"""Classes of plain data that are quick to define and to make."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

_Class = TypeVar("_Class")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: type[_Class]) -> type[_Class]:
    """A dataclass that only the type checker freezes.

    One that is frozen at run time takes several times as long to make.
    """
    return dataclass(slots=True, unsafe_hash=True)(cls)
