"""Reading files as people and programs save them, and writing results."""

from coneverify.files.edges import read_graph
from coneverify.files.readers import read_data, read_matrix, read_points, read_rows, read_vector
from coneverify.files.table import Table
from coneverify.files.writers import write_table

__all__ = [
    "Table",
    "read_data",
    "read_graph",
    "read_matrix",
    "read_points",
    "read_rows",
    "read_vector",
    "write_table",
]
