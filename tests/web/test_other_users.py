"""The dashboard is for the user who started it."""

import os
import shutil
import subprocess
import sys

import pytest
from support.needs import need

from axctl.web import other_users

REQUEST = (
    r'exec 3<>/dev/tcp/127.0.0.1/$0; printf "GET /api/version HTTP/1.0\r\nHost: localhost\r\n\r\n" >&3; head -1 <&3'
)


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="only root on Linux can act as another user")
@pytest.mark.parametrize(("user", "status"), [(0, "200"), (65534, "403")])
@pytest.mark.parametrize("has_socket_tables", [True, False], ids=["linux", "macos"])
def test_another_user_of_the_machine_is_refused(url, user, status, has_socket_tables, monkeypatch):
    need(has_socket_tables or shutil.which("lsof"), "lsof")
    monkeypatch.setattr(other_users, "HAS_SOCKET_TABLES", has_socket_tables)
    command = ["/bin/bash", "-c", REQUEST, url.rpartition(":")[2]]
    assert subprocess.run(command, user=user, cwd="/", capture_output=True, text=True).stdout.split()[1] == status
