"""What a folder's manifests say: languages, package manager, scripts, dependencies, and how to check the code."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from axctl.base import paths
from axctl.base.errors import AxError
from axctl.instructions.guidance import text_of
from axctl.shell.check_names import SCRIPT_NAMES
from axctl.userfiles import settings

_JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".astro")
_PYTHON = (".py", ".pyi")
_OTHERS = ".c .h .cc .cpp .hpp .cs .java .kt .scala .swift .rb .php .ex .exs .dart .zig .lua .hs .ml .sh"
SOURCE_SUFFIXES = (*_JAVASCRIPT, *_PYTHON, ".rs", ".go", *_OTHERS.split())
# Each manifest's lockfiles, with the package manager that writes them.
LOCKFILES = {
    "package.json": {
        "pnpm-lock.yaml": "pnpm",
        "bun.lock": "bun",
        "bun.lockb": "bun",
        "yarn.lock": "yarn",
        "package-lock.json": "npm",
    },
    "pyproject.toml": {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm"},
    "Cargo.toml": {"Cargo.lock": "cargo"},
    "go.mod": {"go.sum": "go"},
}
_NODE_EXECUTORS = {"npm": "npx --no-install", "pnpm": "pnpm exec", "yarn": "yarn run", "bun": "bun run"}
_PYTHON_TOOLS = (
    ("typecheck", "mypy", " .", ("mypy.ini", ".mypy.ini")),
    ("typecheck", "pyright", "", ("pyrightconfig.json",)),
    ("typecheck", "ty", " check", ("ty.toml",)),
    ("test", "pytest", "", ("pytest.ini", "conftest.py", "tests/conftest.py")),
    ("lint", "ruff", " check .", ("ruff.toml", ".ruff.toml")),
    ("lint", "flake8", "", (".flake8",)),
)
_MAKE_TARGETS = re.compile(r"^(\w[\w.-]*+(?: \w[\w.-]*+)*+)[ \t]*+:(?!:?=)", re.MULTILINE)
_JUST_RECIPE = re.compile(r"^@?(\w[\w-]*+)[^:\n]*+:(?!=)", re.MULTILINE)


@dataclass(frozen=True)
class Fact:
    name: str
    evidence: str


@dataclass(frozen=True)
class Script:
    name: str
    command: str
    evidence: str


@dataclass
class Toolchain:
    """What one manifest says."""

    manifest: str
    # The source files that its checks cover.
    suffixes: tuple[str, ...]
    languages: list[Fact] = field(default_factory=list)
    manager: Fact | None = None
    scripts: list[Script] = field(default_factory=list)
    dependencies: list[str] = field(default_factory=list)
    # A command for each kind of check, worked out from the tools' configuration.
    tools: dict[str, str] = field(default_factory=dict)

    def script_for(self, kind: str) -> str | None:
        commands = {script.name: script.command for script in self.scripts}
        return next(filter(None, map(commands.get, SCRIPT_NAMES[kind])), None)


class Folder:
    """A directory of a checkout. `path` is relative to the root, and empty for the root itself."""

    def __init__(self, root: str, path: str = "") -> None:
        self._root, self.path = root, path
        self.problems: list[str] = []
        readers = (self._node, self._python, self._rust, self._go, self._make, self._just)
        self.toolchains = [toolchain for read in readers if (toolchain := read())]

    def command(self, kind: str, file: str | None = None) -> str | None:
        """The project's own script for a kind of check, else the command of a configured tool."""
        fitting = [one for one in self.toolchains if not file or file.endswith(one.suffixes)]
        commands = [*(one.script_for(kind) for one in fitting), *(one.tools.get(kind) for one in fitting)]
        return next(filter(None, commands), None)

    def lockfile(self, manifest: str) -> Fact | None:
        """In a workspace it lies above the manifest."""
        for folder in dict.fromkeys([*paths.ancestors(self.path), ""]):
            for name, manager in LOCKFILES[manifest].items():
                if os.path.exists(os.path.join(self._root, folder, name)):
                    return Fact(manager, os.path.join(folder, name))
        return None

    def _first(self, *names: str) -> str | None:
        return next((name for name in names if os.path.isfile(os.path.join(self._root, self.path, name))), None)

    def _text(self, name: str) -> str:
        return text_of(self._root, os.path.join(self.path, name))

    def _document(self, name: str) -> dict[str, Any]:
        try:
            return settings.load(os.path.join(self._root, self.path, name))
        except (AxError, OSError) as error:
            self.problems.append(str(error).replace(", so it was left alone", ""))
            return {}

    def _node(self) -> Toolchain | None:
        if not (name := self._first("package.json")):
            return None
        document, found = self._document(name), Toolchain(name, _JAVASCRIPT, [Fact("javascript", name)])
        declared = str(document.get("packageManager")).partition("@")[0]
        found.manager = Fact(declared, name) if declared in _NODE_EXECUTORS else self.lockfile(name)
        found.manager = found.manager or Fact("npm", name)
        manager = found.manager.name
        found.scripts = [
            Script(script, f"{manager} run {script}", name)
            for script, body in _table(document, "scripts").items()
            if "no test specified" not in str(body) and re.fullmatch(r"[\w:.@/-]+", script)
        ]
        found.dependencies = [*_table(document, "dependencies"), *_table(document, "devDependencies")]
        if self._first("tsconfig.json"):
            found.languages.insert(0, Fact("typescript", "tsconfig.json"))
            found.tools["typecheck"] = f"{_NODE_EXECUTORS[manager]} tsc --noEmit"
        for kind, package, command in (
            ("test", "vitest", "vitest run"),
            ("test", "jest", "jest"),
            ("lint", "eslint", "eslint ."),
            ("lint", "@biomejs/biome", "biome lint ."),
            ("schema", "prisma", "prisma validate"),
        ):
            if package in found.dependencies:
                found.tools.setdefault(kind, f"{_NODE_EXECUTORS[manager]} {command}")
        return found

    def _python(self) -> Toolchain | None:
        if not (name := self._first("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini")):
            return None
        document, found = self._document("pyproject.toml"), Toolchain(name, _PYTHON, [Fact("python", name)])
        project, tools = _table(document, "project"), _table(document, "tool")
        named = next((Fact(manager, name) for manager in ("poetry", "pdm", "uv") if manager in tools), None)
        found.manager = self.lockfile("pyproject.toml") or named or Fact("pip", name)
        groups = [*_table(project, "optional-dependencies").values(), *_table(document, "dependency-groups").values()]
        poetry = [*_table(_table(tools, "poetry"), "dependencies")]
        listed = [project.get("dependencies"), poetry, self._text("requirements.txt").split("\n"), *groups]
        found.dependencies = _requirement_names(line for group in listed if isinstance(group, list) for line in group)
        prefix = "" if found.manager.name == "pip" else f"{found.manager.name} run "
        for kind, tool, arguments, configurations in _PYTHON_TOOLS:
            if tool in tools or tool in found.dependencies or self._first(*configurations):
                program = prefix + tool if prefix else self._first(f".venv/bin/{tool}") or tool
                # An argument would override the files that mypy is configured to check.
                has_targets = bool({"files", "packages", "modules"} & set(_table(tools, tool)))
                found.tools.setdefault(kind, program if has_targets else program + arguments)
        return found

    def _rust(self) -> Toolchain | None:
        if not (name := self._first("Cargo.toml")):
            return None
        document = self._document(name)
        dependencies = [*_table(document, "dependencies"), *_table(_table(document, "workspace"), "dependencies")]
        tools = {"typecheck": "cargo check", "test": "cargo test", "lint": "cargo clippy", "build": "cargo build"}
        return Toolchain(name, (".rs",), [Fact("rust", name)], Fact("cargo", name), [], dependencies, tools)

    def _go(self) -> Toolchain | None:
        if not (name := self._first("go.mod")):
            return None
        lines = (line.removeprefix("require").split() for line in self._text(name).split("\n"))
        dependencies = [words[0] for words in lines if len(words) == 2 and re.match(r"v\d", words[1])]
        build = "go build -o /dev/null ./..."
        tools = {"typecheck": build, "test": "go test ./...", "lint": "go vet ./...", "build": build}
        return Toolchain(name, (".go",), [Fact("go", name)], Fact("go", name), [], dependencies, tools)

    def _make(self) -> Toolchain | None:
        if not (name := self._first("GNUmakefile", "Makefile", "makefile")):
            return None
        targets = dict.fromkeys(" ".join(_MAKE_TARGETS.findall(self._text(name))).split())
        return Toolchain(name, SOURCE_SUFFIXES, scripts=[Script(one, f"make {one}", name) for one in targets])

    def _just(self) -> Toolchain | None:
        if not (name := self._first("justfile", "Justfile", ".justfile")):
            return None
        recipes = _JUST_RECIPE.findall(self._text(name))
        return Toolchain(name, SOURCE_SUFFIXES, scripts=[Script(one, f"just {one}", name) for one in recipes])


def _table(document: dict[str, Any], key: str) -> dict[str, Any]:
    return value if isinstance(value := document.get(key), dict) else {}


def _requirement_names(requirements: Iterable[object]) -> list[str]:
    matches = (re.match(r"\w[\w.-]*", line) for line in requirements if isinstance(line, str))
    return [name for name in dict.fromkeys(match[0].lower() for match in matches if match) if name != "python"]


def top_folders(root: str) -> list[Folder]:
    """The root; when it has no manifest, the folders directly inside it that have one."""
    if (top := Folder(root)).toolchains:
        return [top]
    names = sorted(entry.name for entry in os.scandir(root) if entry.is_dir() and not entry.name.startswith("."))
    return [folder for name in names if (folder := Folder(root, name)).toolchains]


@dataclass(frozen=True)
class Stack:
    languages: list[Fact]
    package_manager: Fact | None
    scripts: list[Script]
    dependencies: list[Fact]
    # Manifests that do not parse.
    problems: list[str]


def stack(root: str, limit: int = 30) -> Stack:
    folders = top_folders(root)
    found = [(folder.path, toolchain) for folder in folders for toolchain in folder.toolchains]
    join = os.path.join
    return Stack(
        [Fact(fact.name, join(at, fact.evidence)) for at, one in found for fact in one.languages][:limit],
        next((one.manager for _, one in found if one.manager), None),
        [Script(s.name, s.command, join(at, s.evidence)) for at, one in found for s in one.scripts][:limit],
        [Fact(name, join(at, one.manifest)) for at, one in found for name in one.dependencies][:limit],
        [problem for folder in folders for problem in folder.problems],
    )
