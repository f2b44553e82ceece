import json

import pytest

from coneverify import verify


@pytest.fixture
def check(tmp_path):
    """Verify a document, or bytes, by way of a file."""

    def run(content, **yours):
        file = tmp_path / "certificate.json"
        file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return verify(file, **yours)

    return run
