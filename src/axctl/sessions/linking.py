"""Where each session belongs."""

from axctl.sessions.places import Places
from axctl.store import forgetting
from axctl.store.database import Store


def link(store: Store) -> None:
    """Give every session its root, checkout and repository. A new parent or checkout can move old sessions too."""
    places = Places(store)
    sql = "SELECT DISTINCT cwd, remote_url FROM session WHERE NOT is_settled AND cwd IS NOT NULL ORDER BY 1, 2"
    places.register_all(store.rows(sql))
    parents = dict(store.rows("SELECT id, parent_id FROM session WHERE relation = 'subagent' AND parent_id NOT NULL"))
    directories = dict(store.rows("SELECT id, cwd FROM session"))
    located: dict[str | None, tuple[str | None, str | None]] = {None: (None, None)}
    for session_id, *stored in store.rows("SELECT id, root_id, checkout_id, repository_id FROM session"):
        lineage = [session_id]
        while (parent := parents.get(lineage[-1])) and parent not in lineage:
            lineage.append(parent)
        directory = next(filter(None, map(directories.get, lineage)), None)
        if directory and directory not in located:
            located[directory] = places.locate(directory)
        if (links := [lineage[-1], *located[directory]]) != stored:
            sql = "UPDATE session SET root_id = ?, checkout_id = ?, repository_id = ?, is_settled = 0 WHERE id = ?"
            store.run(sql, (*links, session_id))
    places.link_files()
    store.run(forgetting.DROP_EMPTY_WORKSPACES)
