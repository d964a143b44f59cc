"""The page as one document, with Leaflet, the styles and the scripts inside it."""

import base64
import hashlib
import json
import re
from collections.abc import Mapping
from importlib.resources import files
from string import Template
from typing import Any

_VIEWING = ("dom", "store", "reasons", "grouping", "basemap", "clusters", "map", "list", "detail", "filters")
_DECIDING = ("server", "deciding", "moving", "search", "trying", "output")
_TILES = "https://tile.openstreetmap.org"


def page(title: str, data: Mapping[str, Any] | None = None) -> str:
    """With `data` it stands alone, for looking only. Without, it asks the server that it came from."""
    ours, leaflet = files("wherefrom.maps") / "static", files("js_lib_leaflet") / "static" / "js_lib_leaflet"
    names = (*_VIEWING, *(_DECIDING if data is None else ()), "keys", "start")
    library = re.sub(r"//# sourceMappingURL=.*", "", (leaflet / "leaflet.js").read_text("utf-8"))
    script = "\n".join(['"use strict";', *((ours / f"{name}.js").read_text("utf-8") for name in names)])
    hashes = (base64.b64encode(hashlib.sha256(each.encode()).digest()).decode() for each in (library, script))
    policy = (
        "default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'unsafe-inline'; "
        "connect-src 'self'; "
        f"img-src 'self' data: blob: {_TILES}; script-src " + " ".join(f"'sha256-{each}'" for each in hashes)
    )
    embedded = json.dumps({"title": title, "tiles": _TILES, **(data or {})}, separators=(",", ":"))
    return Template((ours / "page.html").read_text("utf-8")).substitute(
        policy=policy,
        mode="review" if data is None else "standalone",
        styles=(leaflet / "leaflet.css").read_text("utf-8") + (ours / "page.css").read_text("utf-8"),
        data=embedded.replace("<", "\\u003c"),
        library=library,
        script=script,
    )
