"""MediaEval Placing 2013's visual features: an id, then named blocks of numbers. Only `RGB` is read."""

import re
from collections.abc import Iterable
from typing import NoReturn

from wherefrom.errors import InputError
from wherefrom.formats.blocks import Block

_NAME = "(?:acc|bf|cedd|col|edgehistogram|fcth|ophist|gabor|jhist|jophist|scalablecolor|RGB|tamura)"
_OPENING = re.compile(rf"""^[^\s,;"]+[ \t]+{_NAME}(?: +\S+){{50}}""", re.MULTILINE)


def recognise(head: str) -> bool:
    return bool(_OPENING.search(head[:4096]))


def refuse_as_table(data: Iterable[Block]) -> NoReturn:
    raise InputError(
        f"{next(iter(data)).name} holds visual features, not rows. Give it as a file, together with the "
        "table that has the same ids."
    )
