"""From names to places, and from positions back to names."""

from wherefrom.gazetteer.index import Gazetteer
from wherefrom.gazetteer.loading import forget, load, packaged_only

__all__ = ["Gazetteer", "forget", "load", "packaged_only"]
