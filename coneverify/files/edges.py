"""Edge lists: a row `i, j` says xᵢ ≤ xⱼ, and a row with one cell names a node."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from coneverify.files.cells import is_missing, is_name, is_number, label, number
from coneverify.files.grid import Grid, cells_of, indent_of, load_grid
from coneverify.files.matching import is_default, key
from coneverify.files.source import MAX_SIDE, Location, Source
from coneverify.files.stored import FORMATS, load_array

if TYPE_CHECKING:
    import networkx as nx

Row = tuple[int, list[str]]

_HEADERS = (
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("tail", "head"),
    ("lower", "upper"),
    ("smaller", "larger"),
)
_MOST_TITLE_ROWS = 20


def read_graph(
    location: Location, size: int | None = None, labels: Sequence[Hashable] | None = None
) -> nx.DiGraph:
    """A directed graph whose nodes, in order, are the coordinates.

    With `labels` the nodes are those; with `size` alone they are 0…size−1; with neither they are the
    ones that the file names.
    """
    import networkx as nx

    source = Source.parse(location)
    if source.suffix in FORMATS:
        grid = _stored_grid(source, size)
    else:
        grid = load_grid(source, "edges", numeric=False)
    known = _Lookup(() if labels is None else labels)
    rows = _edge_rows(grid, known)
    if all(len(cells) == 1 for _, cells in rows):
        raise source.error("the file holds no edge; write each as two cells, such as 'a,b'")
    places = {cell: line for line, cells in reversed(rows) for cell in cells}
    for cell, line in places.items():
        if not cell or (is_missing(cell) and cell not in known):
            raise grid.error(line, "an end of the edge is missing")
    _check_comments(grid, lambda cell: cell in places or cell in known)
    size = len(labels) if labels is not None else size
    source.limit(size or 0, MAX_SIDE, "nodes")
    nodes: Sequence[Hashable]
    if labels is not None and all(cell in known for cell in places):
        nodes, named = labels, {cell: known[cell] for cell in places}
    elif size is not None:
        nodes = range(size) if labels is None else labels
        named = {cell: nodes[place] for cell, place in _by_number(grid, places, size, known).items()}
    else:
        named = {cell: _node(cell) for cell in dict.fromkeys(chain(*(cells for _, cells in rows)))}
        nodes = list(dict.fromkeys(named.values()))
        if all(isinstance(node, int) for node in nodes):
            nodes = sorted(nodes, key=lambda node: int(str(node)))
    graph = nx.DiGraph()
    graph.add_nodes_from(nodes)
    graph.add_edges_from((named[cells[0]], named[cells[1]]) for _, cells in rows if len(cells) == 2)
    return graph


class _Lookup:
    """Labels by their exact spelling, or failing that by a loose one that only one of them has."""

    def __init__(self, labels: Sequence[Hashable]) -> None:
        self.are_names = bool(labels) and not is_default(labels)
        self.are_numbers = any(is_number(str(name)) for name in labels)
        self._exact = {str(name): name for name in labels}
        self._loose: dict[str, Hashable] = {}
        for name in labels:
            self._loose[key(name)] = None if key(name) in self._loose else name

    def __getitem__(self, cell: str) -> Hashable:
        node = _node(cell)
        return self._exact.get(str(node), self._loose.get(key(node)))

    def __contains__(self, cell: str) -> bool:
        return self[cell] is not None


def _node(cell: str) -> int | str:
    value = number(cell, ".")  # numpy.savetxt writes node 1 as 1.000000000000000000e+00
    return int(value) if value.is_integer() and not cell.isdigit() else label(cell)


def _check_comments(grid: Grid, is_node: Callable[[str], bool]) -> None:
    """Refuse a comment that would pass as an edge from a node whose name starts with the marker."""
    for line, (marker, (first, *others)) in grid.comments.items():
        leads_in = grid.separator != " " and len(others) == 1 and is_node(others[0])
        if (first and is_node(marker + first)) or (leads_in and not is_node(first)):
            raise grid.doubtful_comment(line)


def _stored_grid(source: Source, size: int | None) -> Grid:
    values = load_array(source, "edges")
    grid = Grid(source, ",")
    if isinstance(values, np.ndarray):
        if values.ndim != 2 or values.shape[1] != 2:
            raise source.error(f"holds an array of shape {values.shape}, but edges need two columns")
        pairs = values.tolist()
    else:
        side = values.shape[0]
        if values.shape != (size or side,) * 2:
            raise source.error(f"an adjacency matrix must have shape {(size or side,) * 2}")
        if values.nnz > np.count_nonzero(values.diagonal()) and not (values != values.T).nnz:
            raise source.error("the adjacency matrix is symmetric, so its edges have no direction")
        pairs = [[node] for node in range(side)] + np.transpose(values.nonzero()).tolist()
    source.limit(len(pairs), MAX_SIDE, "edges")
    for line, pair in enumerate(pairs, 1):
        grid.add(line, "\t".join(map(repr, pair)))
    return grid


def _edge_rows(grid: Grid, known: _Lookup) -> list[Row]:
    """The edges and lone nodes, without titles, header, row numbers or attributes."""
    indent = min(map(indent_of, grid.rows))
    rows = []
    for line, row in zip(grid.lines, grid.rows, strict=True):
        cells = cells_of(row)[indent:]
        if len(cells) == 1 and row.rstrip(" ").endswith("\t"):
            cells.append("")  # half an edge, not a lone node
        # networkx writes an edge's attributes after it, in braces.
        rows.append((line, cells[:2] if cells[2:] and cells[2].startswith("{") else cells))
    columns, width = (0, 1), 2
    for index, (_, header) in enumerate(rows[: min(_MOST_TITLE_ROWS, len(rows) - 1)]):
        short = all(len(cells) == len(header) + 1 for _, cells in rows[index + 1 :])  # as R writes it
        if named := _named_columns([""] * short + header, first=index == 0):
            columns, width, rows = named, len(header) + short, rows[index + 1 :]
            break
    else:
        rows = _without_titles(grid, rows, known)
    for line, cells in rows:
        if len(cells) > width:
            advice = "; head the two columns of an edge 'source' and 'target'" * (width == 2)
            raise grid.error(line, f"this row has {len(cells)} cells instead of {width}{advice}")
    return [
        (line, cells if len(cells) == 1 else [[*cells, *[""] * width][column] for column in columns])
        for line, cells in rows
    ]


def _named_columns(header: list[str], first: bool) -> tuple[int, int] | None:
    """The columns of an edge's two ends, if this row is a header that tells them."""
    names = [name.casefold() for name in header]
    for low, high in _HEADERS:
        if low in names and high in names:
            return names.index(low), names.index(high)
    return (1, 2) if first and len(names) == 3 and not names[0] and all(names[1:]) else None


def _without_titles(grid: Grid, rows: list[Row], known: _Lookup) -> list[Row]:
    """Drop the leading rows that name no node."""
    numbered = all(map(is_number, rows[-1][1]))
    if not numbered and not known.are_names:
        line, first = rows[0]
        later = {cell for _, cells in rows[1:] for cell in cells}
        if later and not later & set(first) and not all(cell in known for cell in first):
            raise grid.error(line, "this may be a header or a part of the graph; use 'source,target'")
        return rows
    for index, (_, cells) in enumerate(rows):
        has_node = any(cell in known or (numbered and is_number(cell)) for cell in cells)
        if has_node and (len(cells) <= 2 or not is_name(cells[0]) or cells[0] in known):
            return rows[index:]
    return rows


def _by_number(grid: Grid, places: dict[str, int], size: int, known: _Lookup) -> dict[str, int]:
    """Coordinates for nodes that are numbered from 0 or from 1."""
    numbers = {}
    for cell, line in sorted(places.items(), key=lambda place: place[1]):
        node = _node(cell)
        if isinstance(node, int) and 0 <= node <= size and not (known.are_names and known.are_numbers):
            numbers[cell] = node
        elif cell not in known:
            hint = "is not among the labels of the data"
            if not known.are_names:
                hint = f"is no coordinate: the data have no names, and {size} coordinates"
            raise grid.error(line, f"the node {cell!r} {hint}")
    if len(numbers) < len(places):
        cell = next(iter(numbers))
        raise grid.error(places[cell], f"the node {cell!r} is not among the labels of the data")
    from_zero, from_one = 0 in numbers.values(), size in numbers.values()
    if from_zero and from_one:
        raise grid.source.error(f"the nodes run from 0 to {size}, but there are {size} coordinates")
    if not from_zero and not from_one:
        raise grid.source.error(
            f"the nodes may count from 0 or from 1; add a line with only 0, or only {size}, to tell"
        )
    return {cell: node - from_one for cell, node in numbers.items()}
