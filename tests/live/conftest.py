import pytest
import soundfile

import jtt


@pytest.fixture(scope="session")
def mixture(small_sweep):
    """A network on loudness and memory, an N-gram and a reservoir, in equal parts."""
    results = small_sweep[1]
    parts = (
        results.best(model="mlp", features="q+z-floor5+memory+turn-rates"),
        results.best(model="ngram"),
        results.best(model="esn"),
    )
    components = tuple(part.model.components[0]._replace(weight=1 / 3) for part in parts)
    return jtt.Model("thirds", components, prior=parts[0].model.prior, trained_on=parts[0].model.trained_on)


@pytest.fixture(scope="session")
def call(calls, small_corpus):
    """A test conversation, its audio file, its samples and their rate."""
    conversation = small_corpus.subset("test").conversations[0]
    path = calls.with_name(f"{conversation.name}.wav")
    return conversation, path, *soundfile.read(path, dtype="int16")
