"""Certificates as plain JSON, and the edits that someone with a text editor could make."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parents[2] / "certificates"
VALID = sorted(file.stem for file in (FOLDER / "valid").glob("*.json"))
DROP = object()


def load(name, folder="valid"):
    return json.loads((FOLDER / folder / f"{name}.json").read_bytes())


def edited(name, changes):
    """A valid certificate with new values, or functions of the old ones, at dotted paths."""
    document = load(name)
    for path, new in changes.items():
        *route, last = [int(step) if step.lstrip("-").isdigit() else step for step in path.split(".")]
        parent = document
        for step in route:
            parent = parent[step]
        if new is DROP:
            del parent[last]
        else:
            parent[last] = new(parent[last]) if callable(new) else new
    return document


def places(node):
    """Every (container, key) in a document."""
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from places(child)


def dense(matrix):
    if isinstance(matrix, list):
        return np.array(matrix, dtype=float)
    result = np.zeros(matrix["shape"])
    result[matrix["rows"], matrix["columns"]] = matrix["values"]
    return result


def listed(shape, entries=()):
    """A sparse matrix with the given (row, column, value) entries."""
    rows, columns, values = ([entry[k] for entry in entries] for k in range(3))
    return {"shape": list(shape), "rows": rows, "columns": columns, "values": values}


def unit(vector):
    return (np.array(vector, dtype=float) / np.linalg.norm(vector)).tolist()


def exact(vector):
    """Floats as an exact point."""
    denominator = max(Fraction(entry).denominator for entry in vector)
    return [hex(int(Fraction(entry) * denominator)) for entry in vector]


def restated(document):
    """Make the claim's derived fields agree with its problem, so that only the proof is at stake."""
    claim, X = document["claim"], dense(document["problem"]["X"])
    point = np.array(claim["point"])
    claim["value"] = float(point @ X @ point / (point @ point))
    claim["multiplier"] = (claim["value"] * point - X @ point).tolist()
    claim["distance"] = float(np.linalg.norm(point - document["problem"]["candidate"]))
    claim["is_local_max"] = {"undecided": None, "not_local_max": False}.get(claim["verdict"], True)
    claim["gap"] = None if claim["upper_bound"] is None else claim["upper_bound"] - claim["value"]
    return document
