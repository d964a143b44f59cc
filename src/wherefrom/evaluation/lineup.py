"""Which methods a comparison runs, and with which settings."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

from wherefrom.errors import InputError
from wherefrom.models.methods import DEFAULT_METHOD, METHODS
from wherefrom.models.settings import checked_settings, parse_settings, setting_names

# Each paper's methods start with its name. These are the other systems in its tables.
_PAPERS = {"tavares": ("davies", "popescu"), "irisa": ()}
# Each visual run, and the methods that are there only to be set beside it.
VISUAL_RUNS = {"tavares-colour": ("tavares-top",), "irisa-visual": ()}

_Value = TypeVar("_Value")


def listed(names: str | Iterable[str]) -> list[str]:
    return ",".join([names] if isinstance(names, str) else names).replace(",", " ").split()


def chosen_methods(names: str | Iterable[str] | None) -> list[str]:
    """In the order given, each once. A paper's name stands for `fusion` and every method in its tables."""
    if names is None:
        return list(METHODS)
    chosen = []
    for name in listed(names):
        if name in _PAPERS:
            chosen += [DEFAULT_METHOD, *_family(name), *(each for each in _PAPERS[name] if each in METHODS)]
        elif name in METHODS:
            chosen += [*VISUAL_RUNS.get(name, ()), name]
        else:
            raise InputError(f"The method must be one of {', '.join([*METHODS, *_PAPERS])}, not {name!r}.")
    if not chosen:
        raise InputError("No method is named. Name one, or leave the option out to run them all.")
    return list(dict.fromkeys(chosen))


def settings_by_method(methods: list[str], settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """From keys such as `irisa-basic.NAME` or `irisa.NAME`. Text is read as `--set` reads it."""
    changed: dict[str, dict[str, Any]] = {}
    for method, name, value in _addressed(methods, settings):
        changed.setdefault(method, {})[name] = value
    for method, values in changed.items():
        texts = {name: value for name, value in values.items() if isinstance(value, str)}
        complete = checked_settings(method, values | parse_settings(method, texts))
        changed[method] = {name: complete[name] for name in values}
    return {method: changed.get(method, {}) for method in methods}


def complete_settings(method: str, changed: Mapping[str, Any], seed: int) -> dict[str, Any]:
    seeded = {"seed": seed} if "seed" in setting_names(method) else {}
    return checked_settings(method, {**seeded, **changed})


def _addressed(methods: list[str], settings: Mapping[str, _Value]) -> Iterator[tuple[str, str, _Value]]:
    """A whole paper's settings come first, so that one method's own replace them."""
    for key in sorted(settings, key=lambda key: key.partition(".")[0] not in _PAPERS):
        target, _, name = key.partition(".")
        running = [each for each in (_family(target) if target in _PAPERS else [target]) if each in methods]
        if not (running and name):
            raise InputError(
                f"A setting is named METHOD.NAME, not {key!r}, where METHOD is one that is run "
                f"({', '.join(methods)}) or its paper."
            )
        # If none has it, the first one's check will say which settings there are.
        for method in [each for each in running if name in setting_names(each)] or running[:1]:
            yield method, name, settings[key]


def _family(paper: str) -> list[str]:
    return [name for name in METHODS if name.startswith(f"{paper}-")]
