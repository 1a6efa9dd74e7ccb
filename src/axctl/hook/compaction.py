"""PreCompact: get ready what the agent is to hear afterwards, so that its start hook has little to do."""

from axctl.base import config
from axctl.hook import contexts, handoff
from axctl.hook.event import Event


def handle(event: Event) -> None:
    contexts.note_compaction(event)
    if handoff.is_on(config.load(event.cwd)):
        handoff.before_compaction(event)
