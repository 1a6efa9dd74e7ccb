"""What the classifiers have labelled, and why."""

from dataclasses import dataclass

from axctl.feedback.classifiers import CLASSIFIERS, classify
from axctl.feedback.windows import ELIGIBLE, windows
from axctl.insights.views import Row
from axctl.insights.views.classified import HARNESS_CANDIDATES, harness_candidates_sql
from axctl.store.database import Store, holds
from axctl.store.lookup import by_prefix, one_name
from axctl.store.scope import EVERYTHING


@dataclass(frozen=True)
class LabelCount:
    label: str
    target: str
    results: int


@dataclass(frozen=True)
class Coverage:
    key: str
    turns_eligible: int
    turns_labelled: int
    results: list[LabelCount]
    last_run: str | None


@dataclass(frozen=True)
class Reason:
    classifier_key: str
    rule: str
    label: str
    target: str
    polarity: str
    durability: str
    confidence: float
    matched: str
    signals: list[str]


@dataclass(frozen=True)
class Explanation:
    turn: str
    session: str
    ts: str | None
    intent: str
    text: str
    previous_assistant: str | None
    recent_tool_failures: list[str]
    files_edited: list[str]
    results: list[Reason]
    # The user's review, which overrides the results.
    review: Row | None
    skipped: str | None


def coverage(store: Store) -> list[Coverage]:
    turns, replies = store.rows(f"SELECT count(*), count(reply_seq) FROM turn_window WHERE {ELIGIBLE}")[0]
    runs = dict(store.rows("SELECT classifier_key, ts FROM classifier_run"))
    sql = """SELECT label, target, count(*) AS results FROM classifier_result WHERE classifier_key = ?
        GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2"""
    found = []
    for one in CLASSIFIERS:
        tallies = store.all(LabelCount, sql, (one.key,))
        labelled = sum(tally.results for tally in tallies)
        found.append(Coverage(one.key, replies if one.needs_reply else turns, labelled, tallies, runs.get(one.key)))
    return found


def stale_results(store: Store, key: str, version: int) -> int:
    sql = "SELECT count(*) FROM rule_result WHERE classifier_key = ? AND classifier_version != ?"
    return int(store.value(sql, (key, version)))


def pending_reviews(store: Store) -> dict[str | None, int]:
    """By the classifier of the suggested label; under None when nothing was suggested."""
    return dict(store.rows("SELECT classifier_key, count(*) FROM label_review WHERE status = 'pending' GROUP BY 1"))


_EDITED = """
    SELECT DISTINCT coalesce(file, path) FROM turn_window AS own
        CROSS JOIN file_use_row AS use ON use.session_id = own.session_id AND relation = 'edited'
        CROSS JOIN tool_call_row AS call ON call.id = call_id AND call.session_id = own.session_id
    WHERE own.id = ? AND turn_seq BETWEEN since_seq AND own.seq - 1 ORDER BY 1"""
_REVIEW = "SELECT status, label, target, rationale FROM label_review WHERE turn_id = ? AND status != 'pending'"


def explain(store: Store, prefix: str) -> Explanation:
    turn_id = by_prefix(store, "turn", prefix, "turn")
    session, ts, intent, text = store.rows("SELECT session_id, ts, intent, text FROM turn WHERE id = ?", (turn_id,))[0]
    turn = (turn_id, session, ts, intent, text)
    if not (placed := windows(store, "id = ?", (turn_id,))):
        why = f"Classifiers read only what a person wrote, and this turn's intent is {intent}."
        return Explanation(*turn, None, [], [], [], None, why)
    window = placed[0].window
    reasons = [
        Reason(key, f"{key}/{target}", label, target, polarity, durability, confidence, matched, list(signals))
        for key, _, label, target, polarity, durability, confidence, matched, signals in classify(window)
    ]
    context = (window.previous_assistant, list(window.failures), store.column(_EDITED, (turn_id,)))
    return Explanation(*turn, *context, reasons, store.one(dict, _REVIEW, (turn_id,)), None)


_WORDS = "concat_ws(' ', candidate_id, proposed_layer, proposed_action, (SELECT text FROM turn WHERE id = turn_id))"
_MATCHES = f"(:classifier IS NULL OR classifier_key = :classifier) AND (:search IS NULL OR {holds(_WORDS, ':search')})"


def workflow_candidates(
    store: Store, *, limit: int, examples: int, classifier: str | None = None, search: str | None = None
) -> list[Row]:
    """The `harness-candidates` insight, over one classifier's results or the turns that hold some text."""
    key = one_name(classifier, [one.key for one in CLASSIFIERS], "classifier") if classifier else None
    filters = EVERYTHING.parameters | {"limit": limit, "classifier": key, "search": search}
    return HARNESS_CANDIDATES.shaped(store.dicts(harness_candidates_sql(_MATCHES, examples), filters))
