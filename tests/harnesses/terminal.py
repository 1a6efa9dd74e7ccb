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

import pyte

from axctl.base.text import printable

ROWS, COLUMNS = 50, 160


def wait_for(condition, describe=lambda: "", seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain: {describe()}"
        time.sleep(0.1)
    return result


class Terminal:
    def __init__(self, command, **options):
        self._keyboard, screen = pty.openpty()
        fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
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

    def screen(self):
        screen = pyte.Screen(COLUMNS, ROWS)
        # pyte fails on private sequences that it does not know, and none of them draws anything.
        pyte.ByteStream(screen).feed(re.sub(rb"\x1b\[[<>=?][0-9;?]*\$?[a-zA-Z]", b"", self._shown))
        return "\n".join(line.rstrip() for line in screen.display)

    def shows(self, text):
        # Spaces are often drawn as cursor moves.
        return text.replace(" ", "") in re.sub(r"\s", "", self.text())

    def expect(self, text):
        # A reply can be revealed bit by bit, with a spinner drawn in between. Only the screen then holds it whole.
        wait_for(lambda: self.shows(text) or text in self.screen(), lambda: f"{text} in {self.screen()}")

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
