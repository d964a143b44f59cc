"""Keywords as tags. Programs store `People|Paris` and, beside it, a plain `Paris` that is no place."""

import re

from wherefrom.formats.media.record import Metadata
from wherefrom.formats.media.values import SCREENSHOT
from wherefrom.text.cleaning import PEOPLE_BRANCHES

_PERSON = re.compile(rf"(?i)(?:{PEOPLE_BRANCHES}) *[|/](?:.*[|/])? *(.+)")


def as_tags(metadata: Metadata) -> list[str]:
    """A name that only a face gives away moves into a people branch.

    >>> as_tags(Metadata(keywords=("Paris", "Sofia", "People|Paris", "Oslo"), people=("Sofia",)))
    ['People|Sofia', 'People|Paris', 'Oslo']
    """
    in_branch = {found[1].casefold() for found in map(_PERSON.fullmatch, metadata.keywords) if found}
    faces = {name.casefold() for name in metadata.people}
    keywords = (*metadata.keywords, SCREENSHOT) if metadata.is_screenshot else metadata.keywords
    return [
        f"People|{keyword}" if keyword.casefold() in faces else keyword
        for keyword in dict.fromkeys(keywords)
        if keyword.casefold() not in in_branch
    ]
