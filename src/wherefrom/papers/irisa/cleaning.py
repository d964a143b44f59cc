"""The form that a tag is indexed under."""

import numpy as np
import polars as pl

from wherefrom.text.words import name_words

# The paper names a few of its stop words, and the kinds of the rest. These are in cleaned form.
_COMMON = """
    a an and at by for from in is it me my of on or the to with
    travel travels traveling travelling trip vacation vacations holiday holidays tour tourism weekend
    birthday party wedding christmas family friends people baby kids fun love music concert food
    cat cats dog dogs animal animals flower flowers tree trees nature landscape portrait art architecture
    sky clouds sun sunset sunrise water night day light spring summer autumn fall winter
    red green blue yellow black white color colour bw blackandwhite
    january february march april may june july august september october november december
    geotag geotags geotagged geolat geolon gps
    photo photos photograph photography foto fotos picture pictures pic pics image img video videos movie
    flickr instagram instagramapp square squareformat hdr raw jpg
"""
_DEVICES = """
    camera cameraphone camcorder phone mobile digital dslr slr film lens mm mmf iso
    iphone iphones iphoneography ipad ipod android nokia blackberry htc samsung gopro flip
    canon canoneos canoneosd canond canonpowershot eos eosd powershot ixus rebel
    nikon nikond nikkor coolpix sony cybershot dsc olympus pentax panasonic lumix
    fujifilm finepix leica kodak minolta casio ricoh sigma tamron
"""
STOP_WORDS = (_COMMON + _DEVICES).split()


def cleaned_tags(tags: pl.Series, *, stop_words: bool) -> pl.Series:
    """Only the letters, without case or accents. A tag that is dropped becomes empty.

    >>> cleaned_tags(pl.Series(["São Paulo", "2012", "route66", "Nikon D90"]), stop_words=True).to_list()
    ['saopaulo', '', 'route', '']
    """
    words = name_words(tags)
    lines = np.insert(words.letters, words.letter[words.first[1:]], ord("\n"))
    folded = pl.Series(lines.tobytes().decode("utf-32-le").split("\n")[:-1], dtype=pl.String)
    letters = folded.str.replace_all(r"[^\p{L}\p{M}]", "")
    return letters.set(letters.is_in(STOP_WORDS), "") if stop_words else letters


def home_town_tags(home_towns: pl.Series) -> pl.Series:
    """Each part between commas, and each word.

    >>> home_town_tags(pl.Series(["San Diego,USA"])).to_list()
    [['San Diego', 'USA', 'San', 'Diego', 'USA']]
    """
    text = home_towns.fill_null("")
    return text.str.extract_all(r"[^,;/()]+").list.concat(text.str.extract_all(r"\w+"))
