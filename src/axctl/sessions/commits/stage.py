"""Read the commits of every repository that has changed, and link them to sessions."""

import json
from collections import Counter

from axctl.base.errors import AxError
from axctl.briefing import files as briefing
from axctl.sessions import linking
from axctl.sessions.commits import clones
from axctl.sessions.settle import settle
from axctl.store import marks
from axctl.store.repositories import known_places
from axctl.store.stages import Context, Counts, Problem, Stage

_VERSION = 3
_WORKED_IN = """
    SELECT DISTINCT checkout.path FROM session JOIN checkout ON checkout.id = checkout_id
    WHERE session.id IN (SELECT value FROM json_each(?)) AND head_sha NOT NULL"""


def run(context: Context) -> Counts:
    store, request = context.store, context.request
    if request.rereads("git"):
        store.run("UPDATE clone SET stamp = ''")
    clones.register_listed(store, context.problems)
    only = briefing.place_of(request.directory, known_places(store)) if request.directory else None
    outdated = clones.outdated(store, only)
    counts = Counter(repositories=len(outdated))
    for done, (clone, survey) in enumerate(clones.surveyed(outdated), 1):
        try:
            clones.read(store, clone, survey, lambda count: counts.update(commits=count))
        except AxError as error:
            context.problems.append(Problem(clone.root, None, str(error)))
        context.progress(done, len(outdated))
    linking.catch_up(store)
    settle(context)
    with marks.changed_sessions(store, "git", _VERSION) as changed:
        if changed or store.value("SELECT 1 FROM commit_to_link LIMIT 1"):
            from axctl.sessions.commits import links

            for root in set(store.column(_WORKED_IN, (json.dumps(changed),))) - {clone.root for clone in outdated}:
                clones.note_dirty(store, root)
            links.note_reported(store, changed)
            counts["links"] = links.relink(store, changed)
    return dict(counts)


STAGE = Stage("git", run, is_derive=False)
