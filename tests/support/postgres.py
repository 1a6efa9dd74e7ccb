"""A real PostgreSQL of one's own, on loopback and in a scratch folder."""

import glob
import os
import shutil
import socket
import subprocess
import tempfile
import uuid

import psycopg

_DEBIANS = sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"))
INITDB = _DEBIANS[-1] if _DEBIANS else shutil.which("initdb")
# The first owns each database. Neither is a superuser.
ROLES = ("laptop", "runner")


class Postgres:
    def __init__(self):
        # It refuses to run as root, and another user cannot reach pytest's folders.
        self._user = "nobody" if os.geteuid() == 0 else None
        self._folder = tempfile.mkdtemp(prefix="ax-postgres-")
        if self._user:
            shutil.chown(self._folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def __enter__(self):
        self._run("initdb", "-D", "data", "-U", "admin", "-A", "trust", "-E", "UTF8", "--no-sync", "--no-locale")
        self.start()
        for role in ROLES:
            self.sql("postgres", f"CREATE ROLE {role} LOGIN")
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)

    def _run(self, program, *arguments):
        command = [os.path.join(os.path.dirname(INITDB), program), *arguments]
        done = subprocess.run(command, cwd=self._folder, user=self._user, env={}, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=off"
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")

    def crash(self):
        """Its processes quit at once, and the next start has to recover."""
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def url(self, database, role=ROLES[0]):
        return f"postgresql://{role}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"team_{uuid.uuid4().hex}"
        self.sql("postgres", f"CREATE DATABASE {name} OWNER {ROLES[0]}")
        return name

    def sql(self, database, query, parameters=None, role="admin"):
        with psycopg.connect(self.url(database, role), autocommit=True) as connection:
            cursor = connection.execute(query, parameters)
            return cursor.fetchall() if cursor.description else cursor.rowcount

    def dump(self, database):
        return self._run("pg_dump", self.url(database, "admin"))
