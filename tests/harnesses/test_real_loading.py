"""What ax says that an agent loads, beside what the real agent sends to the model."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from support.home import git

from axctl.harnesses import instruction_files
from harnesses.agents import AGENTS
from harnesses.isolation import run_isolated
from harnesses.model import Call
from harnesses.story import Story

NAMES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
USERS = (".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md", ".copilot/copilot-instructions.md")
READ = {
    "claude": ("Read", "file_path"),
    "gemini": ("read_file", "file_path"),
    "copilot": ("view", "path"),
    "opencode": ("read", "filePath"),
}


def marker(name):
    return f"MARK{re.sub(r'[^A-Za-z0-9]', 'x', name)}END"


def filler(name, lines, width):
    return "".join(f"{'word ' * (width // 5)}{marker(f'{name}{line}')}\n" for line in range(lines))


def everything(repo):
    """Paths are relative to the checkout, which lies in the home. Each file gets a marker after this text."""
    files = {f"{folder}{name}": "" for name in NAMES for folder in ("../", "sub/")} | {f"../{one}": "" for one in USERS}
    for name in NAMES:
        chain = f"docs/{name[0]}"
        files[name] = f"@{chain}1.md\n\nNot `@{chain}code.md`\n\n"
        files[name] += f"See @{chain}comma.md, (or @{chain}bracket.md) and @{chain}stop.md.\n\n"
        files[name] += f"<!--\n{marker(f'comment{name}')}\n-->\n"
        files |= {f"{chain}{depth}.md": f"@{name[0]}{depth + 1}.md\n" for depth in range(1, 8)}
        files |= {f"{chain}{odd}.md": "" for odd in ("comma", "bracket", "stop", "code")}
    for folder, ending, key in (
        (".claude/rules", "md", "paths:\n  -"),
        (".github/instructions", "instructions.md", "applyTo:"),
    ):
        files[f"{folder}/plain.{ending}"] = ""
        files |= {
            f"{folder}/{name}.{ending}": f'---\n{key} "{glob}"\n---\n'
            for name, glob in (("all", "**"), ("some", "sub/**"))
        }
    dashed = re.sub(r"[^A-Za-z0-9]", "-", str(repo))
    return files | {
        ".claude/CLAUDE.md": "@docs/from-root.md\n",
        "docs/from-root.md": "",
        ".claude/rules/old.md": "",
        ".claude/settings.json": {"claudeMdExcludes": ["**/rules/old.md"]},
        f"../.claude/projects/{dashed}/memory/MEMORY.md": filler("memory", 120, 300),
        "../.codex/memories/memory_summary.md": "",
        "../.codex/memories/MEMORY.md": "",
        "../.gemini/projects.json": {"projects": {str(repo): "shop"}},
        "../.gemini/tmp/shop/memory/MEMORY.md": "",
    }


def layouts(name, repo):
    """Each with the folder where the session starts."""
    yield "everything", everything(repo), "."
    yield "started in a subfolder", {f"{folder}{one}": "" for one in NAMES for folder in ("", "sub/")}, "sub"
    if name in ("opencode", "pi"):
        yield "the fallback", {"CLAUDE.md": "", "../.claude/CLAUDE.md": ""}, "."
    if name == "codex":
        large = {"AGENTS.md": filler("root", 80, 300), "sub/AGENTS.md": filler("sub", 80, 300)}
        yield "one limit for all", large, "sub"
        yield (
            "an override",
            {"AGENTS.md": "", "AGENTS.override.md": "", "../.codex/memories/memory_summary.md": ""},
            ".",
        )
    if name == "claude":
        memory = f"../.claude/projects/{re.sub(r'[^A-Za-z0-9]', '-', str(repo))}/memory/MEMORY.md"
        shared = {"AGENTS.md": "", "sub/AGENTS.md": ""}
        yield (
            "only the user's",
            shared | {"../.claude/CLAUDE.md": "", "../AGENTS.md": "", memory: filler("line", 210, 95)},
            ".",
        )
        yield (
            "a local file",
            shared | {"CLAUDE.local.md": "", memory: "", ".claude/settings.json": {"autoMemoryEnabled": False}},
            ".",
        )
        yield "a file above", shared | {"../CLAUDE.md": ""}, "."
        for place in ("../side", ".claude/worktrees/inner"):
            git(repo, "worktree", "add", "-q", "--detach", place)
            yield (
                f"a worktree in {place}",
                {"CLAUDE.md": "", "CLAUDE.local.md": "", f"{place}/CLAUDE.md": "", memory: ""},
                place,
            )


def markers(text):
    return set(re.findall(r"MARK\w+?END", text))


@pytest.mark.parametrize("name", AGENTS)
def test_ax_knows_what_reaches_the_model(name):
    assert run_isolated("harnesses.test_real_loading", name).endswith("passed\n")


def main(name, packages):
    agent = Story(name, Path(packages)).agent
    repo, faults = agent.repo, []
    for title, files, start in layouts(name, repo):
        for path, text in (files | {"sub/code.txt": {}}).items():
            (repo / path).parent.mkdir(parents=True, exist_ok=True)
            (repo / path).write_text(f"{text}\n{marker(path)}\n" if isinstance(text, str) else json.dumps(text))
        if title == "an override":
            config = agent.settings_files[0]
            config.write_text(config.read_text().replace("[features]", "[features]\nmemories = true"))
        agent.repo = (repo / start).resolve()
        said = markers(instruction_files.loaded_text(name, str(agent.repo)))
        later = instruction_files.on_demand(name, str(repo), [path for path in files if path.startswith("sub/")])
        reads = (
            [Call(READ[name][0], {READ[name][1]: str(repo / "sub/code.txt")})] if name in READ and start == "." else []
        )
        requests = agent.run(*reads, "Done.")[1]
        compared = [("at the start", said, markers(requests[0]))]
        if reads:
            said_later = markers("".join(map(instruction_files.text_of, later)))
            compared.append(("after a read", said_later, markers(requests[-1]) - markers(requests[0])))
        faults += [
            f"{title}, {when}: only ax has {sorted(ours - sent)}, only the agent {sorted(sent - ours)}"
            for when, ours, sent in compared
            if ours != sent
        ]
        assert said, title
        for path in files:
            os.remove(repo / path)
        shutil.rmtree(repo / "sub")
    assert not faults, "\n".join(faults)
    print("passed")


if __name__ == "__main__":
    main(*sys.argv[1:])
