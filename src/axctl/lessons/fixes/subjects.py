"""What failed, whatever fixed it."""

from functools import lru_cache
from typing import NamedTuple

# These belong to the machine, and not to a repository.
OF_THE_MACHINE = ("shell", "sandbox")
# Failures of these kinds may share a lesson when they share a fix.
OF_A_COMMAND = ("error", "module", "program")
# Things that a harness is asked for by name.
OF_A_HARNESS = ("skill", "tool", "agent")
# What a team's server is told of.
SHARED = (*OF_A_COMMAND, *OF_A_HARNESS, *OF_THE_MACHINE, "word", "path")


class Subject(NamedTuple):
    """Its text, as `str` gives it, is what the store and a team's server hold."""

    noun: str
    # The program, path, signature or the like. For `word` the command, and for `shell` and `sandbox` what they refuse.
    name: str = ""
    # For `word` the wrong word, for `shell` what it was about, and for `sandbox` the folder.
    detail: str = ""
    shell: str = ""

    def __str__(self) -> str:
        if self.noun == "shell":
            return f"shell:{self.shell}:{self.name}:{self.detail}"
        joint = " " if self.noun == "word" else ":"
        return f"{self.noun}:{self.name}{joint}{self.detail}" if self.detail else f"{self.noun}:{self.name}"


@lru_cache(maxsize=2**16)
def subject_of(text: str) -> Subject:
    noun, _, rest = text.partition(":")
    if noun == "shell":
        shell, name, detail, *_ = [*rest.split(":", 2), "", ""]
        return Subject(noun, name, detail, shell)
    if noun == "word":
        name, _, detail = rest.rpartition(" ")
    else:
        name, _, detail = rest.partition(":") if noun == "sandbox" else (rest, "", "")
    return Subject(noun, name, detail)
