"""Regular expressions that are compiled on first use. Most runs need few, and compiling all takes 25 ms."""

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    lazy_pattern = re.compile
else:

    class _Deferred:
        def __init__(self, source: str, flags: int = 0) -> None:
            self._arguments = source, flags

        def __getattr__(self, name: str) -> object:
            # Kept on the instance, so that later calls cost what those of a compiled pattern do.
            found = self.__dict__[name] = getattr(re.compile(*self._arguments), name)
            return found

    lazy_pattern = _Deferred


def prose_pattern(source: str) -> "re.Pattern[str]":
    """Each apostrophe also matches the curly one, which editors and some models write. None may stand in brackets."""
    return lazy_pattern(source.replace("'", "['\u2019]"))
