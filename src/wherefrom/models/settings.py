"""The settings of a method by name, from keywords or from text."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, fields
from types import NoneType
from typing import Any, get_type_hints

from wherefrom.errors import InputError
from wherefrom.models.methods import method_class
from wherefrom.papers.settings import MethodSettings, alternatives

_TRUTHS = dict.fromkeys(["true", "yes", "on"], True) | dict.fromkeys(["false", "no", "off"], False)


def setting_names(method: str) -> list[str]:
    return [setting.name for setting in fields(_settings_class(method))]


def checked_settings(method: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting of the method, with defaults for those not given. Raises `InputError`."""
    _require_known(method, settings)
    return asdict(_settings_class(method)(**settings))


def parse_settings(method: str, texts: Mapping[str, str]) -> dict[str, Any]:
    """Typed values for the settings given as text, to pass to `train`. Raises `InputError`."""
    _require_known(method, texts)
    hints = get_type_hints(_settings_class(method))
    settings = {name: _parsed(text, alternatives(hints[name])) for name, text in texts.items()}
    checked_settings(method, settings)
    return settings


def _settings_class(method: str) -> type[MethodSettings]:
    return getattr(method_class(method), "Settings", MethodSettings)


def _require_known(method: str, given: Iterable[str]) -> None:
    names = setting_names(method)
    for name in given:
        if name not in names:
            known = f"Its settings are {', '.join(names)}." if names else "It takes no settings."
            raise InputError(f"The method {method} has no setting {name!r}. {known}")


def _parsed(text: str, kinds: tuple[Any, ...]) -> object:
    """Text that fits none of the kinds stays text, for the settings' own check to refuse."""
    word = text.strip().lower()
    if NoneType in kinds and word == "none":
        return None
    if bool in kinds and word in _TRUTHS:
        return _TRUTHS[word]
    for number in (int, float):
        if number in kinds:
            with suppress(ValueError):
                return number(text)
    return text
