"""XML from strangers: no entities, and element names without case or namespace."""

from collections.abc import Callable
from functools import lru_cache
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from wherefrom.errors import InputError


def parse_tree(data: bytes, name: str) -> Element:
    builder = TreeBuilder()
    parse_events(data, name, start=builder.start, text=builder.data, end=builder.end)
    return builder.close()


def parse_events(
    data: bytes,
    name: str,
    *,
    start: Callable[[str, dict[str, str]], object],
    text: Callable[[str], object],
    end: Callable[[str], object],
) -> None:
    """Raises `InputError` at the first fault, having reported all that came before it."""

    def refuse_entity(*declaration: object) -> NoReturn:
        raise InputError(f"{name} declares XML entities, which can expand without limit and are refused.")

    parser = expat.ParserCreate()
    parser.EntityDeclHandler = refuse_entity
    parser.StartElementHandler = lambda tag, attributes: start(_plain(tag), attributes)
    parser.EndElementHandler = lambda tag: end(_plain(tag))
    parser.CharacterDataHandler = text
    try:
        parser.Parse(data.lstrip(), True)
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two for unknown encodings
        raise InputError(f"{name} is not well-formed XML: {error}.") from error


@lru_cache(maxsize=256)
def _plain(tag: str) -> str:
    return tag.rpartition(":")[2].lower()
