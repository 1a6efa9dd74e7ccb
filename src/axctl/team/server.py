"""Reaching the team's server, and keeping its schema current. Version N is `migrations/000N.sql`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from axctl.base import config, paths
from axctl.base.errors import AxError, RefusedError
from axctl.base.text import one_line

if TYPE_CHECKING:
    import psycopg

VERSION = 1
# The address may override these. They turn a server that has gone silent into an error.
_CONNECTION_DEFAULTS = {"connect_timeout": 10, "keepalives_idle": 20, "tcp_user_timeout": 60_000}
# A client that stalls must not hold its repository's lock for long.
_SETTINGS = (
    "SET jit = off; SET lock_timeout = '2min'; SET idle_in_transaction_session_timeout = '1min'; SET timezone = UTC"
)
_BOOTSTRAP = """
    CREATE SCHEMA ax;
    CREATE TABLE ax.server AS SELECT gen_random_uuid()::text AS id, 0 AS version;
    GRANT USAGE ON SCHEMA ax TO PUBLIC;
    GRANT SELECT ON ax.server TO PUBLIC"""


class Server:
    def __init__(self, connection: "psycopg.Connection[dict[str, Any]]") -> None:
        self.connection = connection
        info = connection.info
        self.address = f"{info.user}@{info.host}:{info.port}/{info.dbname}"

    def rows(self, sql: str, **parameters: object) -> list[dict[str, Any]]:
        cursor = self.connection.execute(sql, parameters or None)
        return cursor.fetchall() if cursor.description else []

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        """A transaction that takes turns with others of that name, so that they cannot deadlock on shared totals."""
        with self.connection.transaction():
            self.rows("SELECT pg_advisory_xact_lock(hashtextextended(%(name)s, 0))", name=f"ax:{name}")
            yield

    def _identity(self) -> tuple[str, int]:
        if not self.rows("SELECT 1 FROM pg_tables WHERE schemaname = 'ax' AND tablename = 'server'"):
            return "", 0
        [row] = self.rows("SELECT id, version FROM ax.server")
        if row["version"] > VERSION:
            raise AxError(f"The team server has format {row['version']}; this ax knows {VERSION}. Run `ax update`.")
        return row["id"], row["version"]

    def id(self) -> str:
        """What tells this server from any other, whatever its address."""
        found, version = self._identity()
        if version < VERSION:
            raise AxError(f"{self.address} has {'an old' if version else 'no'} ax schema. Run `ax team join`.")
        return found

    def migrate(self) -> None:
        from psycopg.errors import InsufficientPrivilege

        try:
            with self.locked("schema"):
                found, current = self._identity()
                if not found:
                    self.rows(_BOOTSTRAP)
                for version in range(current + 1, VERSION + 1):
                    self.rows((files("axctl.team") / "migrations" / f"{version:04}.sql").read_text("utf-8"))
                    self.rows("UPDATE ax.server SET version = %(version)s", version=version)
        except InsufficientPrivilege as error:
            raise AxError(
                f"{self.address} may not create or migrate ax's schema. "
                "Run `ax team join` once as the role that owns the database."
            ) from error


@contextmanager
def connected() -> Iterator[Server]:
    if not (url := os.environ.get("AX_TEAM_URL", "").strip() or config.load().team_url):
        raise RefusedError(f"No team server is set. Set AX_TEAM_URL, or `url` under [team] in {paths.config_file()}.")
    try:
        import psycopg
        from psycopg.conninfo import conninfo_to_dict
        from psycopg.rows import dict_row
    except ImportError as error:
        raise RefusedError("`ax team` needs psycopg: install ax-retro[team].") from error
    try:
        options: dict[str, Any] = _CONNECTION_DEFAULTS | conninfo_to_dict(url) | {"client_encoding": "utf8"}
    except psycopg.Error:
        # libpq's message would quote the address, password and all.
        raise RefusedError("The team server's address must look like postgresql://user@host/database") from None
    try:
        # Statements are not prepared: a plan made for one repository or table size can be very wrong for another.
        with psycopg.connect(autocommit=True, row_factory=dict_row, prepare_threshold=None, **options) as connection:
            connection.execute(_SETTINGS)
            yield Server(connection)
    except psycopg.Error as error:
        reason = one_line(str(error).partition("\n")[0], 300).rstrip(".")
        raise AxError(f"The team server failed: {reason}. Nothing is lost; run the command again later.") from error
