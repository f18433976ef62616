import pytest

import jtt
from tests.corpus.files import write


@pytest.fixture
def load(tmp_path):
    """Write files, and read their folder as a corpus."""

    def run(contents, **options):
        write(tmp_path, contents)
        return jtt.load_corpus(tmp_path, **options)

    return run


@pytest.fixture
def read(load):
    """Write files, and read their folder's only conversation."""

    def run(contents, **options):
        (conversation,) = load(contents, **options)
        return conversation

    return run
