"""Whether a loopback connection comes from another account of the machine."""

import os
import subprocess
import sys
from contextlib import suppress

HAS_SOCKET_TABLES = sys.platform == "linux"
_LSOF_SECONDS = 5


def is_another_users(client_port: int, server_port: int) -> bool:
    return (_by_socket_tables if HAS_SOCKET_TABLES else _by_open_files)(client_port, server_port)


def _by_socket_tables(client_port: int, server_port: int) -> bool:
    """Linux lists the owner of each socket. Root can read the store anyway, and relays for containers."""
    ports = [f":{port:04X}" for port in (client_port, server_port)]
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with suppress(OSError), open(table, encoding="ascii") as lines:
            for fields in (line.split() for line in lines if ports[0] in line):
                if [address[-5:] for address in fields[1:3]] == ports:
                    # A socket that its program has already closed has no inode, and is listed as root's.
                    return fields[9] == "0" or int(fields[7]) not in (0, os.geteuid())
    return False


def _by_open_files(client_port: int, server_port: int) -> bool:
    """The user's processes hold the server's end of the connection, and not the client's."""
    command = ("lsof", "-nPw", "-a", "-u", str(os.geteuid()), f"-iTCP:{server_port}", "-Fn")
    try:
        printed = subprocess.run(command, capture_output=True, text=True, timeout=_LSOF_SECONDS).stdout
    except (OSError, subprocess.SubprocessError):
        return False
    # A connection is listed as `n127.0.0.1:50123->127.0.0.1:8520`, with its own end first.
    held = {tuple(end.rpartition(":")[2] for end in line.split("->")) for line in printed.split("\n")}
    return bool(printed) and (str(client_port), str(server_port)) not in held
