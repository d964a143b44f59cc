"""Our values in an XMP packet."""

import re
from dataclasses import dataclass, field
from xml.parsers import expat
from xml.sax.saxutils import escape

from wherefrom.formats.media import metadata
from wherefrom.formats.media.metadata import ESTIMATE_MARK, PROVENANCE_NAMESPACE, position_text
from wherefrom.geotag.editors import (
    GeotagValues,
    Revision,
    Splice,
    UnsafeError,
    degrees_and_microminutes,
    spliced,
)

_NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "wherefrom": PROVENANCE_NAMESPACE,
}
_PREFIXES = {uri: prefix for prefix, uri in _NAMESPACES.items()}
EMPTY_PACKET = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{_NAMESPACES["rdf"]}">
  <rdf:Description rdf:about=""
    xmlns:exif="{_NAMESPACES["exif"]}"
    xmlns:wherefrom="{PROVENANCE_NAMESPACE}">
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>
""".encode()

# These describe a position that was empty or ours, and would contradict the new one.
_OUTDATED = {"exif:GPSLatitudeRef", "exif:GPSLongitudeRef", "exif:GPSStatus", "exif:GPSMapDatum"}
_COORDINATES = ("exif:GPSLatitude", "exif:GPSLongitude")
_REMARKS = {"exif:GPSProcessingMethod", "exif:GPSHPositioningError"}
_TAG = re.compile(rb"""<(?:[^>"']|"[^"]*"|'[^']*')*>""")
_ATTRIBUTE = re.compile(rb"""\s+([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")


@dataclass
class _Node:
    """An element or an attribute. `name` has our prefix for its namespace, whatever the file's is."""

    name: str
    start: int
    end: int = 0
    text: str = ""
    written_name: str = ""
    scope: dict[str, str] = field(default_factory=dict)
    children: "list[_Node]" = field(default_factory=list)


def xmp_splices(packet: bytes, revision: Revision) -> list[Splice]:
    """The properties join the first description: some motion-photo players give up on a second."""
    root = _rdf_element(packet)
    descriptions = [node for node in root.children if node.name == "rdf:Description"]
    present = [node for description in descriptions for node in description.children]
    wanted = _properties(revision) if isinstance(revision, GeotagValues) else {}
    outdated = (_OUTDATED | wanted.keys() if wanted else set()) | _written_earlier(present, revision)
    if revision.copies:
        wanted["wherefrom:Copies"] = ";".join(position_text(*copy) for copy in revision.copies)
    removals = [Splice(node.start, node.end, b"") for node in present if node.name in outdated]
    if not wanted:
        declarations = [node for node in present if node.name == ":wherefrom"]
        return removals + [Splice(node.start, node.end, b"") for node in declarations]
    home = descriptions[0] if descriptions else root
    lines = [f"   {_element(name, value, home.scope)}" for name, value in wanted.items()]
    if home is root:
        opening = f'  <rdf:Description{_declaration("rdf", root.scope)} rdf:about="">'
        lines = [opening, *lines, "  </rdf:Description>"]
    newline = "\r\n" if b"\r\n" in packet else "\n"
    added = "".join(newline + line for line in lines).encode("ascii", "xmlcharrefreplace")
    return [*removals, _appending(packet, home, added)]


def is_only_ours(packet: bytes, revision: Revision) -> bool:
    """Whether it is `EMPTY_PACKET` with an estimate in it."""
    removal = Revision(ours=revision.ours)
    rest, empty = (spliced(each, xmp_splices(each, removal)) for each in (packet, EMPTY_PACKET))
    return rest == empty


def _properties(values: GeotagValues) -> dict[str, str]:
    north, east = values.hemispheres
    properties = {
        "exif:GPSLatitude": _coordinate(values.latitude) + north,
        "exif:GPSLongitude": _coordinate(values.longitude) + east,
        "exif:GPSProcessingMethod": ESTIMATE_MARK,
        "exif:GPSHPositioningError": f"{values.radius_m}/1",
        "wherefrom:Position": position_text(values.latitude, values.longitude),
    }
    for name, value in (("City", values.city), ("Country", values.country)):
        if value:
            properties[f"photoshop:{name}"] = properties[f"wherefrom:{name}"] = value
    return properties


def _coordinate(angle: float) -> str:
    degrees, microminutes = degrees_and_microminutes(angle)
    return f"{degrees},{microminutes / 1e6:.6f}"


def _written_earlier(present: list[_Node], revision: Revision) -> set[str]:
    """Our provenance tags, and the position and names that they record, unless the user changed those."""
    texts = {node.name: node.text for node in present}
    names = {name for name in texts if name.startswith("wherefrom:")}
    fields = {tag.replace("wherefrom:", "photoshop:"): texts[tag] for tag in names}
    names |= {name for name, filled in fields.items() if texts.get(name) == filled}
    if revision.is_ours(metadata.position(*map(texts.get, _COORDINATES))):
        names |= {*_COORDINATES, *(f"{name}Ref" for name in _COORDINATES), *_REMARKS}
    return names | _REMARKS if ESTIMATE_MARK in texts.get("exif:GPSProcessingMethod", "") else names


def _element(name: str, value: str, scope: dict[str, str]) -> str:
    return f"<{name}{_declaration(name.partition(':')[0], scope)}>{escape(value)}</{name}>"


def _declaration(prefix: str, scope: dict[str, str]) -> str:
    return "" if scope.get(prefix) == _NAMESPACES[prefix] else f' xmlns:{prefix}="{_NAMESPACES[prefix]}"'


def _appending(packet: bytes, parent: _Node, children: bytes) -> Splice:
    if packet.endswith(b"/>", 0, parent.end):
        return Splice(parent.end - 2, parent.end, b">%b</%b>" % (children, parent.written_name.encode()))
    return Splice.inserting(_before_spaces(packet, packet.rindex(b"</", 0, parent.end)), children)


def _rdf_element(packet: bytes) -> _Node:
    packet = packet.rstrip(b"\0 \t\r\n")
    if b"\0" in packet[:4]:
        raise UnsafeError("its XMP is not UTF-8")
    parser = expat.ParserCreate()
    open_nodes, roots = [_Node("", 0)], []

    def start(name: str, attributes: dict[str, str]) -> None:
        scope = open_nodes[-1].scope | {
            key.partition(":")[2]: uri for key, uri in attributes.items() if key.partition(":")[0] == "xmlns"
        }
        at = parser.CurrentByteIndex
        node = _Node(
            _usual_name(name, scope), _before_spaces(packet, at), _tag_end(packet, at), "", name, scope
        )
        for found in _ATTRIBUTE.finditer(packet, at, node.end):
            key = found[1].decode(errors="replace")
            node.children.append(_Node(_usual_name(key, scope), *found.span(), attributes.get(key, "")))
        open_nodes[-1].children.append(node)
        open_nodes.append(node)

    def end(_: str) -> None:
        node = open_nodes.pop()
        if not packet.endswith(b"/>", 0, node.end):
            node.end = _tag_end(packet, parser.CurrentByteIndex)
        if node.name == "rdf:RDF":
            roots.append(node)

    def text(characters: str) -> None:
        open_nodes[-1].text += characters

    def refuse_doctype(*_: object) -> None:
        raise UnsafeError("its XMP has a document type, which XMP does not allow")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = text, refuse_doctype
    try:
        parser.Parse(packet, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise UnsafeError(f"its XMP is damaged ({error})") from None
    if len(roots) != 1:
        raise UnsafeError("its XMP does not have exactly one rdf:RDF element")
    return roots[0]


def _usual_name(name: str, scope: dict[str, str]) -> str:
    prefix, _, local = name.rpartition(":")
    return f"{_PREFIXES.get(scope.get(prefix, ''), '')}:{local}"


def _tag_end(packet: bytes, start: int) -> int:
    tag = _TAG.match(packet, start)
    assert tag  # the parser has just read it
    return tag.end()


def _before_spaces(packet: bytes, at: int) -> int:
    while packet[at - 1 : at].isspace():
        at -= 1
    return at
