"""Which pull requests did sessions open or link, and when?"""

import re
from dataclasses import dataclass

from axctl.base.pull_request_urls import repository_in
from axctl.store.database import Store
from axctl.store.scope import SESSION_IN_SCOPE, Scope, of_repository

_URL = re.compile(r"https?://\S{1,200}/pull/(\d{1,12})\b")
_HEAD = re.compile(r"""gh pr create\b[^\n]{0,500}?\s(?:--head|-H)[ =]["']?(?:[\w-]+:)?([\w./+-]+)""")
_TITLE = re.compile(r"""gh pr create\b[^\n]{0,500}?\s(?:--title|-t)[ =](?:"((?:[^"\\\n$]|\\.)+)"|'([^'\n]+)')""")
_OPENED = f"""
    SELECT session_id, repository_id, coalesce(tool_call.ended_at, ts), tool_call.command, tool_call.output
    FROM call_search JOIN tool_call ON tool_call.row = call_search.rowid JOIN session ON session.id = session_id
    WHERE call_search MATCH 'command: "gh pr create"' AND {SESSION_IN_SCOPE} ORDER BY session_id, seq"""
_LINKED = f"""
    SELECT session_id, repository_id, number, url, ts FROM session CROSS JOIN pull_request ON session.id = session_id
    WHERE {SESSION_IN_SCOPE}"""
_FIRST_NAMED = """
    SELECT coalesce((SELECT ts FROM tool_call WHERE session_id = ?1 AND instr(output, ?2) ORDER BY seq), ended_at)
    FROM session WHERE id = ?1"""


@dataclass(frozen=True)
class PullRequestLink:
    session_id: str
    repository_id: str | None
    number: int
    url: str | None
    ts: str | None
    # The rest is known only where the session's own command opened it.
    is_opened: bool = False
    title: str | None = None
    head: str | None = None


def own_links(store: Store, repository_id: str) -> list[PullRequestLink]:
    """A session may open one in another repository too. If none has this one's name, it was renamed."""
    remote = store.value("SELECT remote_url FROM repository WHERE id = ?", (repository_id,)) or ""
    name = remote.removesuffix("/").removesuffix(".git").rpartition("/")[2].lower()
    links = pull_request_links(store, of_repository(repository_id))
    is_named = bool(name) and any(repository_in(link.url) == name for link in links)
    return [link for link in links if not is_named or repository_in(link.url) in ("", name)]


def pull_request_links(store: Store, scope: Scope) -> list[PullRequestLink]:
    """One for each session in scope and each of its pull requests, oldest first."""
    found: dict[tuple[str, int], PullRequestLink] = {}
    for session_id, repository_id, ts, command, output in store.rows(_OPENED, scope.parameters):
        titles, heads = _TITLE.findall(command), _HEAD.findall(command)
        urls = {int(url[1]): url[0] for url in _URL.finditer(output)}
        for at, (number, url) in enumerate(urls.items()):
            title = re.sub(r"\\(.)", r"\1", titles[at][0]) or titles[at][1] if len(titles) == len(urls) else None
            head = heads[at] if len(heads) == len(urls) else None
            link = PullRequestLink(session_id, repository_id, number, url, ts, True, title, head)
            found.setdefault((session_id, number), link)
    for session_id, repository_id, number, url, ts in store.rows(_LINKED, scope.parameters):
        if (session_id, number) not in found:
            ts = ts or store.value(_FIRST_NAMED, (session_id, url))
            found[session_id, number] = PullRequestLink(session_id, repository_id, number, url, ts)
    return sorted(found.values(), key=lambda link: (link.ts or "", link.number))
