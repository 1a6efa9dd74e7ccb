"""Everything that is derived while a session is read. Ingest's workers and the Stop hook share it.

When a rule here changes its results, raise the number in `fold_version`.
"""

import msgspec
from msgspec import Struct

from axctl.base.records import Facts, Retro, Turn
from axctl.feedback.corrections import human_intent
from axctl.lessons.fixes.pairs import FixPairs, taught_by
from axctl.retros import blocks
from axctl.retros.tally import Tally
from axctl.sessions import calls

_REPLY_TAIL = 300


class Fold(Struct):
    # The end of what the assistant last said; None until it has spoken.
    previous_reply: str | None = None
    fix_pairs: FixPairs = msgspec.field(default_factory=FixPairs)
    tally: Tally = msgspec.field(default_factory=Tally)

    def add(self, facts: Facts, undated: str = "") -> list[Retro]:
        """Fill in the derived fields of new records, and give the retros that their replies hold.

        `undated` is the time for one whose turn has none. Only a hook knows that it is the present.
        """
        retros = []
        for turn in sorted(facts.turns.values(), key=lambda turn: turn.seq):
            self._add_turn(turn)
            if turn.role == "assistant":
                retros.append(blocks.from_reply(turn.text, facts.session, turn.ts or undated))
        for call in facts.calls.values():
            if call.finish_seq is None:
                calls.annotate(facts, call)
        for call in facts.finished_calls():
            # One call at a time, while what was parsed of it is still cached.
            calls.annotate(facts, call)
            self.tally.add_call(call)
            for mistake in self.fix_pairs.add(call, facts.session.source):
                facts.mistakes[mistake.id] = mistake
                if taught := taught_by(mistake, facts.session.cwd):
                    self.tally.add_fix(taught.sentence, is_harmless=taught.is_harmless)
        return [retro for retro in retros if retro]

    def _add_turn(self, turn: Turn) -> None:
        if turn.kind == "human":
            turn.intent, turn.cue = human_intent(turn.text, self.previous_reply)
        elif turn.kind == "assistant":
            turn.intent = "assistant" if turn.text else "tool_call"
            self.previous_reply = turn.text[-_REPLY_TAIL:]
        else:
            turn.intent = "control" if turn.kind == "interruption" else turn.kind
        self.tally.add_turn(turn)
