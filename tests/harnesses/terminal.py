"""A program in a pseudo-terminal, used as a person would use it."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
import threading
import time
from contextlib import suppress

from axctl.base.text import printable


def wait_for(condition, describe=lambda: "", seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain: {describe()}"
        time.sleep(0.1)
    return result


class Terminal:
    def __init__(self, command, **options):
        self._keyboard, screen = pty.openpty()
        fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 160, 0, 0))
        self._process = subprocess.Popen(
            command, stdin=screen, stdout=screen, stderr=screen, start_new_session=True, **options
        )
        os.close(screen)
        self._shown = b""
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self):
        with suppress(OSError):
            while chunk := os.read(self._keyboard, 65536):
                self._shown += chunk
                if b"\x1b[6n" in chunk:  # It asks where the cursor is.
                    os.write(self._keyboard, b"\x1b[1;1R")

    def text(self):
        return printable(self._shown.decode(errors="replace"))

    def shows(self, text):
        # Spaces are often drawn as cursor moves.
        return text.replace(" ", "") in re.sub(r"\s", "", self.text())

    def expect(self, text):
        # A reply can be revealed bit by bit, with a spinner drawn between its words.
        words = re.compile(".{0,200}?".join(map(re.escape, text.split())), re.DOTALL)
        wait_for(lambda: self.shows(text) or words.search(self.text()), lambda: f"{text} in {self.text()[-3000:]}")

    def enter(self, text=""):
        # Keys that come too fast are taken for a paste.
        for keys in (text, "\r"):
            time.sleep(0.6)
            os.write(self._keyboard, keys.encode())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.wait(30)
