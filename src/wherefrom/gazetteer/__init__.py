"""From names to places, and from positions back to names."""

from wherefrom.gazetteer.index import Gazetteer, load

__all__ = ["Gazetteer", "load"]
