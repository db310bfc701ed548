import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Write text or bytes under a name, in a new folder."""

    def save(name, contents, encoding="utf-8"):
        path = tmp_path_factory.mktemp("file") / name
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode(encoding))
        return path

    return save


@pytest.fixture(scope="session")
def spelt():
    """Give each of a corpus's documents as one string."""
    return lambda corpus: [
        " ".join(corpus.vocabulary[term] for term in corpus[d].words) for d in range(len(corpus))
    ]


@pytest.fixture(scope="session")
def inputs():
    """Small invented files, in the shapes that other programs export."""
    return Path(__file__).parent / "inputs"


@pytest.fixture
def data():
    folder = os.environ.get("TMLIB_DATA")
    if not folder:
        pytest.skip("TMLIB_DATA is not set")
    return Path(folder)
