"""What a path says about a file: that it is prose, or that nobody writes it by hand."""

_DOCUMENT_ENDS = (".md", ".mdx", ".markdown", ".rst", ".adoc", ".txt", ".org")
_DOCUMENT_NAMES = frozenset("readme license licence notice authors changelog changes contributing".split())
# Text files that a build reads.
_BUILD_TEXTS = ("requirements", "constraints", "cmakelists")
_MACHINE_DIRECTORIES = frozenset(
    "node_modules dist build coverage .venv venv vendor __pycache__ .git .next .tox __generated__ generated".split()
)
_MACHINE_ENDS = (
    *(".lock", ".lockb", "-lock.json", "-lock.yaml", "shrinkwrap.json", "go.sum", "package.resolved"),
    *(".min.js", ".min.css", ".map", ".snap", ".pb.go", "_pb2.py", "_gen.go", ".g.dart"),
)
_COMMON_STEMS = frozenset("index main mod lib __init__ __main__ readme makefile".split())
_MANIFESTS = frozenset("package.json pyproject.toml setup.py cargo.toml go.mod pom.xml gemfile tsconfig.json".split())


def _name(path: str) -> str:
    return path.rpartition("/")[2].lower()


def is_documentation(path: str) -> bool:
    name = _name(path)
    is_build_text = name.endswith(".txt") and name.startswith(_BUILD_TEXTS)
    return name in _DOCUMENT_NAMES or (name.endswith(_DOCUMENT_ENDS) and not is_build_text)


def is_generated(path: str) -> bool:
    """A lockfile, a dependency, or the output of a build. The path is relative to its repository."""
    name = _name(path)
    is_marked = name.endswith(_MACHINE_ENDS) or ".generated." in name or ".gen." in name
    return is_marked or not _MACHINE_DIRECTORIES.isdisjoint(path.split("/")[:-1])


def is_changelog(path: str) -> bool:
    return is_documentation(path) and _name(path).partition(".")[0] in ("changelog", "changes", "history", "news")


def is_common_name(name: str) -> bool:
    """Whether so many files have this name that it identifies none of them."""
    return name.lower() in _MANIFESTS or name.lower().partition(".")[0] in _COMMON_STEMS
