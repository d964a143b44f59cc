"""Finding the header among the first rows of a spreadsheet or delimited file."""

from collections.abc import Sequence
from statistics import median_high

from wherefrom.columns import is_known, says_where

ROWS_SEARCHED = 50


def known_names(row: Sequence[str]) -> int:
    return sum(map(is_known, row))


def find_header(rows: Sequence[Sequence[str]]) -> int | None:
    """The header's index, past any title and notes; None when every row is empty."""
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    filled = [index for index, width in enumerate(widths) if width]
    if not filled:
        return None

    # Directly under a first line that is just `tags`, the row `city, night` is a cell of tags.
    under_a_lone_name = len(rows[0]) == 1 and is_known(rows[0][0])

    def could_be_header(index: int) -> bool:
        # A row of data may hold words such as "city" too, but what is above it then looks like a table.
        above = max(widths[:index], default=0)
        set_apart = above <= 2 and widths[index - 1] == 0
        mostly_names = known_names(rows[index]) >= max(2, widths[index] / 2) and above <= 2
        if under_a_lone_name:
            return set_apart and sum(widths[:index]) == 1
        stands_out = set_apart or mostly_names or 2 * above <= widths[index]
        return stands_out and not continues_a_table(index, set_apart)

    def continues_a_table(index: int, set_apart: bool) -> bool:
        # `Date:` opens a note, not a table.
        above = [at for at in range(index) if widths[at] > 1 and not rows[at][0].rstrip().endswith(":")]
        as_wide = [at for at in above if widths[at] >= widths[index]]
        ragged = [at for at in above if len(rows[at]) < len(rows[index]) and not set_apart]
        if any(known_names(rows[at][1:]) for at in as_wide + ragged):
            return True
        if len(as_wide) > 1 and not set_apart:
            return True
        return bool(as_wide) and not any(map(says_where, rows[index]))

    best = max(filled[:1] + list(filter(could_be_header, filled)), key=lambda index: known_names(rows[index]))
    if known_names(rows[best]):
        return best
    usual_width = median_high(widths[index] for index in filled)
    return next(index for index in filled if 2 * widths[index] > usual_width or len(rows[index]) == 2)


def unique_names(header: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Names that a frame can hold, and the original of each that was changed."""
    names: list[str] = []
    originals: dict[str, str] = {}
    taken, seen = set(header), {""}
    for number, original in enumerate(header, 1):
        name = original
        # Polars would read the last two kinds as patterns.
        if name in seen or name == "*" or (name.startswith("^") and name.endswith("$")):
            name = f"{original or 'column'}_{number}"
            while name in taken:
                name += "_"
            originals[name] = original
        taken.add(name)
        seen.add(name)
        names.append(name)
    return names, originals
