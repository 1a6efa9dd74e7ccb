"""Making subagents' reports searchable, and indexing again what an older rule folded otherwise."""

from axctl.base.search import indexed_text
from axctl.harnesses.reading.speech import is_report
from axctl.store import search_index
from axctl.store.database import Store
from axctl.store.stages import CHANGED, Context, Counts, Stage, refresh_changed

_VERSION = 1
# Such a result says only that the subagent has started.
_STARTED = ("Async agent launched", "Spawned successfully", '{"agent_id"', '{"task_name"')
_FAMILY = f"(SELECT value FROM json_each(:sessions) UNION SELECT parent_id FROM session WHERE id IN {CHANGED})"
_RESULTS = f"""
    SELECT session_id, turn_seq, id, kind, output FROM tool_call
    WHERE session_id IN {_FAMILY} AND kind IN ('spawn', 'other') AND status = 'ok' AND output != ''"""
_LAST_WORDS = """
    SELECT (SELECT substr(text, 1, 200) FROM turn WHERE session_id = session.id AND role = 'assistant' AND text != ''
        ORDER BY seq DESC LIMIT 1)
    FROM session WHERE parent_id = ? AND NOT is_top_level"""
_NOT_ASCII = "length({0}) != octet_length({0})"
_QUEUE_AGAIN = f"""
    INSERT INTO turn_to_index SELECT row FROM turn_words WHERE {_NOT_ASCII.format("text")};
    INSERT INTO call_to_index SELECT row FROM tool_call_row
    WHERE row IN (SELECT rowid FROM call_search) AND {_NOT_ASCII.format("concat(command, output)")}"""
_COMMITS = "SELECT subject || char(10) || body, repository_id, sha FROM git_commit"
_RETROS = "SELECT row, concat_ws(' | ', tried, worked, failed, next) FROM retro"


def _note_reports(store: Store, changed: dict[str, str]) -> int:
    """A report that ends the subagent's own transcript is found there, and only there."""
    reports: set[tuple[str, int, str]] = set()
    last_words: dict[str, list[str]] = {}
    for session_id, turn_seq, call_id, kind, output in store.rows(_RESULTS, changed):
        if is_report(kind, output) and not output.startswith(_STARTED):
            if session_id not in last_words:
                last_words[session_id] = list(filter(None, store.column(_LAST_WORDS, (session_id,))))
            if not any(words in output[:1000] for words in last_words[session_id]):
                reports.add((session_id, turn_seq, call_id))
    known = set(store.rows(f"SELECT * FROM subagent_report WHERE session_id IN {_FAMILY}", changed))
    store.run_many("DELETE FROM subagent_report WHERE (session_id, turn_seq, call_id) = (?, ?, ?)", known - reports)
    store.run_many("INSERT INTO subagent_report VALUES (?, ?, ?)", reports - known)
    search_index.index_pending(store)
    return len(reports - known)


def _fold_again(store: Store) -> None:
    store.run(_QUEUE_AGAIN)
    search_index.index_pending(store)
    store.run("DELETE FROM commit_search")
    commits = [(indexed_text(text), *key) for text, *key in store.rows(_COMMITS)]
    store.run_many("INSERT INTO commit_search VALUES (?, ?, ?)", commits)
    retros = [(row, indexed_text(text)) for row, text in store.rows(_RETROS)]
    store.run_many("INSERT OR REPLACE INTO retro_search (rowid, text) VALUES (?, ?)", retros)
    store.run("DELETE FROM stage_mark WHERE stage = 'folding'")


def run(context: Context) -> Counts:
    if context.store.value("SELECT 1 FROM stage_mark WHERE stage = 'folding'"):
        with context.store.transaction():
            _fold_again(context.store)
    return {"reports": refresh_changed(context, "search", _VERSION, _note_reports)}


STAGE = Stage("search", run)
