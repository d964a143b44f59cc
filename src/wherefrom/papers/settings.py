"""A method's settings, checked against their declared types and bounds."""

import math
import os
from dataclasses import Field, dataclass, field, fields
from numbers import Integral, Real
from types import NoneType
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from wherefrom.errors import InputError

_Default = TypeVar("_Default")

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", NoneType: "none"}
_BOUNDS = {"least": "at least", "above": "above", "most": "at most"}


def bounded(
    default: _Default, *, least: float | None = None, above: float | None = None, most: float | None = None
) -> _Default:
    """A numeric setting with limits."""
    limits = {"least": least, "above": above, "most": most}
    return field(default=default, metadata={name: at for name, at in limits.items() if at is not None})


@dataclass(frozen=True, kw_only=True)
class MethodSettings:
    """Subclass it with fields of `bool`, `int`, `float`, `str` or `Literal` type, or one of them `| None`."""

    def __post_init__(self) -> None:
        hints = get_type_hints(type(self))
        for setting in fields(self):
            hint, value = hints[setting.name], _plain(getattr(self, setting.name))
            if not _is_allowed(value, hint, setting):
                raise InputError(f"{setting.name} must be {_allowed(hint, setting)}, not {value!r}.")
            object.__setattr__(self, setting.name, value)


def alternatives(hint: Any) -> tuple[Any, ...]:
    """The types, or for a `Literal` the values, that a setting can have."""
    if get_origin(hint) is Literal:
        return get_args(hint)
    return tuple(each for part in get_args(hint) for each in alternatives(part)) or (hint,)


def _plain(value: object) -> object:
    """NumPy's numbers and paths, as JSON can hold them."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Real) and not isinstance(value, bool):
        return int(value) if isinstance(value, Integral) else float(value)
    return value


def _is_allowed(value: Any, hint: Any, setting: Field[Any]) -> bool:
    kinds = alternatives(hint)
    if type(value) not in (int, float):
        return type(value) in kinds or (isinstance(value, str) and value in kinds)
    limits = setting.metadata
    return (
        (type(value) in kinds or float in kinds)
        and -math.inf < value < math.inf
        and limits.get("least", -math.inf) <= value <= limits.get("most", math.inf)
        and value > limits.get("above", -math.inf)
    )


def _allowed(hint: Any, setting: Field[Any]) -> str:
    limits = " and ".join(f"{_BOUNDS[name]} {at:,}" for name, at in setting.metadata.items())
    return " or ".join(
        f"{_KINDS[kind]} ({limits})" if limits and kind in (int, float) else _KINDS.get(kind, repr(kind))
        for kind in alternatives(hint)
    )
