import pytest
from support.model_server import ModelServer

from axctl.ai import make_ai


@pytest.fixture(scope="session")
def _server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def server(_server):
    _server.reset()
    return _server


@pytest.fixture(scope="session")
def openai_client(_server):
    from openai import OpenAI

    return OpenAI(base_url=f"{_server.url}/v1", api_key="dummy", max_retries=0)


@pytest.fixture(scope="session")
def anthropic_client(_server):
    from anthropic import Anthropic

    return Anthropic(base_url=_server.url, api_key="dummy", max_retries=0)


@pytest.fixture
def ai(server, openai_client):
    return make_ai(client=openai_client, model="m")


@pytest.fixture
def claude(server, anthropic_client):
    return make_ai(client=anthropic_client, model="m")


@pytest.fixture(params=["ai", "claude"])
def either(request):
    return request.getfixturevalue(request.param)
