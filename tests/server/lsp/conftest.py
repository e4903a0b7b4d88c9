import contextlib

import pytest

from bash2com.ide.explainer import Explainer
from lsp_client import CAPABLE, Client


@pytest.fixture(scope="session")
def shared_client():
    with Client() as client:
        client.initialize()
        assert client.loaded()["state"] == "ready"
        yield client


@pytest.fixture
def client(shared_client):
    """One server for every test that is content with the usual capabilities."""
    shared_client.configure()
    shared_client.messages()
    shared_client.received.clear()
    yield shared_client
    assert shared_client.log() == ""


@pytest.fixture
def start():
    """Starts a server of the test's own."""
    with contextlib.ExitStack() as stack:

        def start(capabilities=CAPABLE, options=None, env=None, **params):
            client = stack.enter_context(Client(env=env))
            client.initialize(capabilities, options, **params)
            return client

        yield start


@pytest.fixture(scope="session")
def summary():
    """The engine's own words, so that no test pins the network's."""
    explainer = Explainer()
    return lambda code: explainer.explain_code(code).summary
