"""Tables in and out of files."""

from wherefrom.formats.files import (
    check_target,
    is_position_file,
    read_batches,
    read_table,
    write_batches,
    write_table,
)
from wherefrom.formats.table import Table

__all__ = [
    "Table",
    "check_target",
    "is_position_file",
    "read_batches",
    "read_table",
    "write_batches",
    "write_table",
]
