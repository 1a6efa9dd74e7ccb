"""One module per harness. Each has a `SOURCE`, and is imported only when it is needed."""

from importlib import import_module

from axctl.sources.base import Source

HARNESSES = ("claude", "codex", "pi", "omp", "opencode", "cursor", "gemini", "copilot")


def source(name: str) -> Source:
    found: Source = import_module(f"{__name__}.{name}").SOURCE
    return found
