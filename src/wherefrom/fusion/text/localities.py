"""Localities as geometry: a distance and bearing from a place, near one, or between two."""

from wherefrom.fusion.stage import Answers, Context


def offset_localities(context: Context, answers: Answers) -> None:
    """Moves the answers of the rows whose text gives an offset from a named place."""
