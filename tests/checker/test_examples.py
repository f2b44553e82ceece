"""The files in certificates/: the valid ones, the forged ones and the schema."""

import json

import jsonschema
import msgspec
import pytest

from coneverify import verify
from coneverify.checker.document import Proof, encode, read, schema
from tests.checker.editing import FOLDER, VALID, load, places

FORGED = {
    "bound-below-the-maximum": "the bound does not follow",
    "cut-outside-the-dual": "not in the dual cone",
    "kink-at-an-inactive-row": "does not vanish",
    "local-maximum-as-global": "is_global is not shown",
    "maximum-as-plateau": "the level point is worse",
    "maximum-refuted-across-a-dip": "falls before it rises",
    "maximum-refuted-by-its-rounding": "the same point",
    "maximum-refuted-from-afar": "too far",
    "maximum-refuted-from-beside": "is not better",
    "maximum-refuted-within-tol": "could be a maximum within tol",
    "negative-weight": "a weight is negative",
    "peak-as-plateau": "over a peak",
    "point-outside-the-cone": "not in the cone",
    "radius-too-large": "radius is not shown",
    "saddle-as-plateau": "a neighbour could be better",
    "saddle-with-dropped-case": "is missing",
    "saddle-with-false-floor": "not positive definite",
    "saddle-with-long-coupling": "does not cover its coupling",
    "saddle-with-negative-floor": "no positive margin",
    "saddle-with-tiny-reach": "the enclosure is not inside the radius",
    "unsymmetric-matrix": "not symmetric",
}


@pytest.mark.parametrize("name", VALID)
def test_a_valid_certificate_is_verified(name, check):
    file, claim = FOLDER / "valid" / f"{name}.json", load(name)["claim"]
    report = verify(file)
    assert (report.status, report.verdict) == ("verified", claim["verdict"]), report
    assert list(report.point) == claim["point"]
    assert claim["is_global"] in (None, report.is_global)
    assert check(encode(read(file))) == report


@pytest.mark.parametrize("file", sorted((FOLDER / "forged").iterdir()), ids=lambda file: file.stem)
def test_a_forged_certificate_is_rejected_for_its_fault(file):
    report = verify(file)
    assert report.status == "rejected"
    assert FORGED[file.stem] in report.reason
    assert (report.verdict, report.facts) == (None, ())


def test_the_published_schema_is_the_checkers_and_admits_every_example():
    published = json.loads((FOLDER / "schema.json").read_bytes())
    assert published == schema()
    jsonschema.Draft202012Validator.check_schema(published)
    validator = jsonschema.Draft202012Validator(published)
    for document in [*map(load, VALID), *(load(name, "forged") for name in FORGED)]:
        validator.validate(document)
    assert not validator.is_valid({**load("rows"), "proof": {"point": [1, 0, 0]}})


def test_the_valid_certificates_use_every_field_of_a_proof_and_every_block():
    definitions = msgspec.json.schema(Proof, schema_hook=lambda _: {"type": "array"})["$defs"].values()
    fields = {name for definition in definitions for name in definition["properties"]}
    used = [(key, parent[key]) for name in VALID for parent, key in places(load(name))]
    assert fields <= {key for key, value in used if value not in (None, [])}
    rules = {
        definition["properties"].get("rule", {"enum": [None]})["enum"][0] for definition in definitions
    }
    assert rules - {None} == {value for key, value in used if key == "rule"}
    kinds = schema()["$defs"]["Block"]["properties"]["kind"]["enum"]
    assert set(kinds) == {value for key, value in used if key == "kind"}
