"""Which tags enter the vocabulary, and in which forms."""

import polars as pl

from wherefrom.papers.tavares.settings import TavaresSettings

_STOP_WORDS = """
    a about above across after again against all almost along already also although always am among an and
    another any anyone anything anywhere are around as at away back be became because become been before
    behind being below beside between beyond both but by can cannot could did do does doing done down during
    each either else enough etc even ever every everyone everything everywhere except few for from further
    get gets go goes gone got had has have having he her here hers herself him himself his how however i if
    in indeed inside instead into is it its itself just last least less let like many may maybe me might mine
    more most much must my myself near neither never next no nobody none nor not nothing now nowhere of off
    often on once one only onto or other others our ours ourselves out outside over own per perhaps quite
    rather really same several shall she should since so some someone something sometimes somewhere soon
    still such than that the their theirs them themselves then there therefore these they this those though
    through throughout thus to together too toward towards under unless until up upon us very via was we well
    were what whatever when whenever where wherever whether which while who whoever whom whose why will with
    within without would yes yet you your yours yourself yourselves
    aren't can't couldn't didn't doesn't don't hasn't haven't he's i'd i'll i'm i've isn't it's let's she's
    that's there's they're wasn't we're we've weren't what's won't wouldn't you're you've
"""

_MAKERS = (
    "canon|nikon|nikkor|sony|pentax|olympus|panasonic|fujifilm|leica|kodak|minolta|konica|casio|ricoh"
    "|samsung|sigma|tamron|tokina|zeiss|hasselblad|gopro"
)
_RANGES = "eos|powershot|ixus|coolpix|lumix|finepix|cybershot|iphone|zuiko"
# Matched against the whole tag, lower-cased and without spaces. `canoncity` and `mountolympus` are places.
_CAMERA_TAG = "|".join(
    [
        r"(?:geo|gps|exif|camera|lens|uploaded):.*",
        r"geo(?:tag|tagged|tagging|coded)|gps|exif|d?slr",
        r"[-+]?[0-9]{1,3}\.[0-9]{3,}(?:[,;][-+]?[0-9]{1,3}\.[0-9]{3,})?",
        rf"(?:{_MAKERS})(?:(?:{_RANGES}|digital|rebel|camera|lens).*|[a-z-]{{0,8}}[0-9].*)?",
        rf"(?:{_RANGES})(?:[a-z-]{{0,5}}[0-9].*|ography)?",
        r"d[0-9]{2,4}[sx]?|[0-9]{1,4}d(?:(?:mark|mk)(?:i+|iv|[0-9]))?|(?:dsc|dmc|ilce)-?[a-z]*[0-9].*",
        r"[a-z-]{0,12}[0-9][0-9.-]*mm(?:f/?[0-9].*)?",  # lenses
        r"[fƒ]/?[0-9]{1,2}(?:\.[0-9])?|iso[0-9]{2,6}|1/[0-9]+(?:s|sec)?",
    ]
)


def vocabulary_forms(tags: pl.Series, settings: TavaresSettings) -> pl.Series:
    """For each tag, a list of the forms that it is indexed under, or null.

    >>> vocabulary_forms(pl.Series(["Lisboa", "The", "Nikon D90"]), TavaresSettings()).to_list()
    [['Lisboa', 'lisboa'], None, None]
    """
    tag = pl.col("tag")
    lower = tag.str.to_lowercase()
    kept = tag.is_not_null()
    if settings.remove_stop_words:
        kept &= ~lower.is_in(_STOP_WORDS.split())
    if settings.remove_camera_tags:
        kept &= ~lower.str.replace_all(" ", "", literal=True).str.contains(f"^(?:{_CAMERA_TAG})$")
    forms = pl.concat_list(tag, lower) if settings.add_lower_case else tag
    return tags.to_frame("tag").select(pl.when(kept).then(forms)).to_series()
