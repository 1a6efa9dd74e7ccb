"""What the user keeps having to say becomes guidance in their own words."""

from collections import defaultdict

from axctl.base.text import counted, one_line
from axctl.improve.directions import Direction, said_in
from axctl.improve.members import Sessions
from axctl.improve.model import Proposal
from axctl.improve.patterns.common import Root, by_scope, proposed, seen, sessions
from axctl.shell.similarity import Stems, grouped
from axctl.store.database import Store

_LEAST_SESSIONS = 2
_LEAST_TURNS = 3
_LEAST_LASTING_TURNS = 2
# "No, try again" names nothing that a later session could act on.
_LEAST_WORDS = 2
_LONGEST_RULE = 300


def found(store: Store, window: dict[str, Root]) -> list[Proposal]:
    by_target: dict[str, list[Direction]] = defaultdict(list)
    for direction in said_in(Sessions(store, list(window))):
        if len(direction.stems) >= _LEAST_WORDS:
            by_target[direction.targets[0]].append(direction)
    known = _known_keys(store)
    return [
        proposal
        for target, said in sorted(by_target.items())
        for key, members in grouped([one.stems for one in said], known[target]).items()
        if len(members) >= _LEAST_LASTING_TURNS
        for proposal in _proposals(f"correction:{target}:{' '.join(sorted(key))}", [said[i] for i in members], window)
    ]


def _known_keys(store: Store) -> dict[str, list[Stems]]:
    """A group keeps its trigger, and so the user's decision on it, when its first turn leaves the window."""
    keys: dict[str, list[Stems]] = defaultdict(list)
    for trigger in store.column("SELECT DISTINCT trigger FROM proposal WHERE pattern = 'correction' ORDER BY 1"):
        _, target, words = trigger.split(":", 2)
        keys[target].append(frozenset(words.split()))
    return keys


def _proposals(trigger: str, said: list[Direction], window: dict[str, Root]) -> list[Proposal]:
    by_turn = {one.turn_id: one for one in said}
    drafts = []
    occurrences = [seen(window[one.root_id], "turn", one.sentence, one.ts, one.turn_id) for one in said]
    for scope, own in by_scope(occurrences).items():
        turns = [by_turn[one.evidence.ref or ""] for one in own]
        lasting = [turn for turn in turns if turn.is_lasting]
        if sessions(own) < _LEAST_SESSIONS or len(turns) < (_LEAST_LASTING_TURNS if lasting else _LEAST_TURNS):
            continue
        rule = one_line((lasting or turns)[-1].sentence, _LONGEST_RULE)
        times = f"{counted(len(turns), 'time')} in {counted(sessions(own), 'session')}"
        drafts.append(
            proposed(
                own,
                pattern="correction",
                scope=scope,
                trigger=trigger,
                title=f'Stop having to say "{one_line(rule, 120)}"',
                text=f'The user has had to say this more than once, so act on it unasked: "{rule}"',
                hypothesis=f"The user said this {times}. Written down, it should not need saying again.",
                payload={"rule": rule},
            )
        )
    return drafts
