"""Opt-in, by `make test-model`. The model is tiny, so these tests prove the plumbing and not the answers."""

import json
import os
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import pytest
from pydantic import BaseModel
from support.model_server import tool_call

from axctl.ai import format_tools, handle_tool_calls, is_tool_call_requested, make_ai, make_tool

FOLDER = os.environ.get("AX_TEST_MODEL_DIR")
OPTIONS = {"model": "smol", "temperature": 0, "max_tokens": 80}
pytestmark = pytest.mark.skipif(not FOLDER, reason="opt-in: run `make test-model`")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    from openai import OpenAI

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [f"{FOLDER}/llama/bin/llama-server", "-m", f"{FOLDER}/smol.gguf", "--host", "127.0.0.1"]
    command += f"--port {port} -t 1 -np 1 -c 4096 --temp 0 --jinja --chat-template-file".split()
    command.append(Path(__file__).with_name("tools.jinja"))
    scratch = tmp_path_factory.mktemp("llama")
    with (scratch / "log").open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, env={"HOME": str(scratch)})
    try:
        while process.poll() is None:
            with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health"):
                break
            time.sleep(0.2)
        assert process.poll() is None, (scratch / "log").read_text()
        yield OpenAI(base_url=f"http://127.0.0.1:{port}/v1", api_key="dummy")
    finally:
        process.kill()
        process.wait()


class Person(BaseModel):
    name: str
    age: int
    city: str


def test_a_typed_value(client):
    @make_ai(client=client, **OPTIONS)
    def extract(text: str) -> Person:
        """Extract the person."""

    person = extract("Mira is 41 and lives in Oslo.")
    print(f"\ntyped value: {person!r}")
    assert isinstance(person, Person)


def test_a_tool_round_trip(client):
    temperatures = {"Paris": 18, "Rome": 25, "Oslo": 7}

    @make_tool
    def get_weather(city: str) -> str:
        """The temperature in a city."""
        return f"{temperatures[city]} degrees"

    # A model this small calls a tool only after it has seen that done.
    tools, messages = [get_weather], []
    for city in ("Paris", "Rome"):
        calls = [tool_call("get_weather", json.dumps({"city": city}), city)]
        messages += [
            {"role": "user", "content": f"What is the weather in {city}?"},
            {"role": "assistant", "tool_calls": calls},
            *handle_tool_calls(tools, calls),
            {"role": "assistant", "content": f"It is {get_weather(city)} in {city}."},
        ]
    messages.append({"role": "user", "content": "What is the weather in Oslo?"})
    reply = client.chat.completions.create(messages=messages, tools=format_tools(tools), **OPTIONS)
    assert is_tool_call_requested(reply), reply
    asked = reply.choices[0].message
    messages += [asked, *handle_tool_calls(tools, asked.tool_calls)]
    answer = client.chat.completions.create(messages=messages, tools=format_tools(tools), **OPTIONS).choices[0].message
    print(f"\ntool call: {asked.tool_calls[0].function!r} -> {messages[-1]['content']!r} -> {answer.content!r}")
    assert messages[-1]["content"] == "7 degrees" and answer.content


def test_a_retro(client, home, repo):
    session = home.session(repo).user("Run the tests")
    session.run("python -m pytest", "bash: python: command not found", 127).run("python3 -m pytest", "3 passed")
    home.ingest()
    home.configure(f'[ai]\nbase_url = "{client.base_url}"\nmodel = "smol"\nmax_tokens = 600')
    print("\nretro:", home.ax("retro", "emit", "--ai"))
    assert home.sql("SELECT source, tried != '' FROM retro") == [("model", 1)]
