import runpy
import subprocess
import sys

import pytest
from support.model_server import calling, tool_call
from support.needs import ROOT


@pytest.fixture
def run(server, monkeypatch, capsys):
    for name, value in {"OPENAI_BASE_URL": f"{server.url}/v1", "OPENAI_API_KEY": "dummy", "MODEL": "m"}.items():
        monkeypatch.setenv(name, value)

    def run(name, *replies):
        server.will_say(*replies)
        runpy.run_path(str(ROOT / "examples" / name))
        return capsys.readouterr().out

    return run


def test_list_from_phrase(run):
    assert run("list_from_phrase.py", '{"result":["hatch","flit"]}') == "hatch\nflit\n"


def test_custom_chat(run, server):
    replies = '{"severity":"High","area":"billing"}', '{"severity":"high","area":"billing"}'
    assert run("custom_chat.py", *replies) == "severity='high' area='billing'\n"
    assert f"Your reply:\n{replies[0]}" in server.requests[1]["messages"][1]["content"]


def test_contact_book(run, server):
    assert run("contact_book.py", calling(tool_call("find_contact", '{"name":"Helpdesk"}')), "Dial it.") == "Dial it.\n"
    assert server.requests[1]["messages"][-1]["content"] == '{"name":"Helpdesk","phone":"555-0100"}'


TYPED = '''
from axctl.ai import make_ai, make_tool
ai = make_ai(chat=lambda system, user: "1")

@ai(retries=2)
async def words(text: str) -> list[str]:
    """Split."""
    raise NotImplementedError

class Counter:
    @ai
    def count(self, text: str) -> int:
        """Count."""
        raise NotImplementedError

@make_tool
def half(n: int) -> float:
    """Halve."""
    return n / 2

async def main() -> None:
    reveal_type((await words("a"), Counter().count("a"), half(1)))
    words.request(text=1)
'''


def test_signatures_survive_for_type_checkers(tmp_path):
    (tmp_path / "typed.py").write_text(TYPED)
    command = [sys.executable, "-m", "mypy", "--strict", "typed.py"]
    done = subprocess.run(command, cwd=tmp_path, env={"MYPYPATH": str(ROOT / "src")}, capture_output=True, text=True)
    revealed, error, _ = done.stdout.replace("builtins.", "").splitlines()
    assert "tuple[list[str], int, float]" in revealed
    assert 'incompatible type "int"; expected "str"' in error
