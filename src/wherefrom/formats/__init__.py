"""Tables in and out of files."""

from wherefrom.formats.reading import is_position_file, read_batches, read_table
from wherefrom.formats.table import Table
from wherefrom.formats.writing import check_target, write_batches, write_table

__all__ = [
    "Table",
    "check_target",
    "is_position_file",
    "read_batches",
    "read_table",
    "write_batches",
    "write_table",
]
