"""Copying text with whichever clipboard program the machine has."""

import shutil
import subprocess

from axctl.base.errors import AxError

_PROGRAMS = (["pbcopy"], ["wl-copy"], ["xclip", "-selection", "clipboard"], ["xsel", "--clipboard", "--input"])


def copy(text: str) -> None:
    for command in _PROGRAMS:
        if shutil.which(command[0]):
            # These programs stay behind to own the selection, and would hold a pipe open.
            done = subprocess.run(command, input=text.encode(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            if not done.returncode:
                return
    raise AxError(f"Nothing was copied: none of {', '.join(command[0] for command in _PROGRAMS)} works here")
