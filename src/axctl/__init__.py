"""ax: the retro loop for AI coding agents."""

import sys

__version__ = "0.3.0"


def _mend_possessive_groups() -> None:
    """Before 3.11.5, which Debian 12 lacks, `(?:...)*+` matches wrongly. `(?>(?:...)*)` means the same, and works."""
    from importlib import import_module

    compiler = import_module("re._compiler")
    emit = compiler._compile

    def mended(code: list[int], items: list[tuple[object, tuple[object, ...]]], flags: int) -> None:
        for kind, value in items:
            is_faulty = kind is compiler.POSSESSIVE_REPEAT and not compiler._simple(value[2])
            emit(code, [(compiler.ATOMIC_GROUP, [(compiler.MAX_REPEAT, value)]) if is_faulty else (kind, value)], flags)

    vars(compiler)["_compile"] = mended


if sys.hexversion < 0x030B0500:
    _mend_possessive_groups()
