"""Pieces of HTML. All text passes through `escape` here."""

import base64
from collections.abc import Iterable
from html import escape
from importlib.resources import files

from wherefrom.evaluation.report.table import Cell, Table, texts

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def page(title: str, body: Iterable[str]) -> str:
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            '<link rel="icon" href="data:,">',
            element("title", title),
            f"<style>\n{style}</style>\n<main>",
            element("h1", title),
            *body,
            "</main>\n</html>\n",
        ]
    )


def element(tag: str, text: str, kind: str = "") -> str:
    return f"<{tag}{f' class={kind!r}' if kind else ''}>{escape(text)}</{tag}>"


def side_by_side(*parts: str) -> str:
    return f'<div class="pair">{"".join(parts)}</div>'


def table(content: Table) -> str:
    kinds = ["" if isinstance(cell, str) else "number" for cell in content.rows[0]]
    header = "".join(element("th", name, kind) for name, kind in zip(content.header, kinds, strict=True))
    rows = "\n".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in content.rows)
    mark = element("span", "As published, not measured here", "mark") if content.published else ""
    return (
        f'<section id="{content.name}" class="{"published" if content.published else "measured"}">'
        f"<h3>{escape(content.title)} {mark}</h3>"
        f'<div class="scroll"><table><thead><tr>{header}</tr></thead><tbody>\n{rows}</tbody></table></div>'
        f"{_note(content.note, content.name)}</section>"
    )


def picture(title: str, image: bytes, media_type: str, note: str, csv_name: str) -> str:
    source = f"data:{media_type};base64,{base64.b64encode(image).decode()}"
    return (
        f'<section>{element("h3", title)}<img alt="{escape(title)}" src="{source}">'
        f"{_note(note, csv_name)}</section>"
    )


def _cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return element("td", cell)
    value, *ends = texts(cell, grouped=True)
    return f'<td class="number">{value or "–"}{element("small", " to ".join(ends)) if ends else ""}</td>'


def _note(text: str, csv_name: str) -> str:
    return f'<p class="note">{escape(text)} <a href="{csv_name}.csv">{csv_name}.csv</a></p>'
