"""Holding a session to the lessons that the user has asked ax to enforce."""

import os

from axctl.base import paths
from axctl.briefing.served import Served
from axctl.hook.event import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.briefing.items import LessonItem
    from axctl.hook.enforcement import Work
    from axctl.hook.event import Answer


def before(event: Event, lessons: "list[LessonItem]") -> "Answer | None":
    """`lessons` are those served for the event's directory."""
    enforced = _enforced(lessons)
    if not (work := _work(event, enforced)) and not enforced:
        return None
    from axctl.hook.enforcement import Enforcement

    with Enforcement(event) as enforcement:
        reasons = enforcement.objections(enforcement.breaches(work))
        if not reasons:
            if event.call.command:
                enforcement.note_shell([paths.current_root(event.cwd), *(root for root, _, _ in work)])
            return None
        again = "Keep to that. If you do mean this call as it is, repeat it as your next call and it will run."
        return event.deny(enforcement.send_back(f"ax guard: {' '.join(reasons)} {again}"))


def after(event: Event, lessons: "list[LessonItem]") -> None:
    enforced, result = _enforced(lessons), event.result
    if not result or (not enforced and paths.checkout_root(event.cwd)):
        return
    from axctl.checks.actions import Ending
    from axctl.hook.enforcement import Enforcement

    enforcement = Enforcement(event)
    is_void = event.payload.get("is_interrupt") or (result.has_failed and event.call.kind == "edit")
    followed = [
        one for one in enforced if one.check and ("after" in one.check or "create" in one.check.get("must", ()))
    ]
    work = [] if is_void else _work(event, followed)
    if work or Enforcement.has_begun(event):
        with enforcement:
            enforcement.move_on(has_worked=not result.has_failed)
            enforcement.add(work, Ending(result.has_failed, lambda: result.output))


def at_stop(event: Event) -> "Answer | None":
    """Only a session with a person in it is sent back, so no script or parent loses its answer."""
    from axctl.base.voice import VOICE
    from axctl.checks.actions import STOP
    from axctl.hook.enforcement import Enforcement

    if event.is_subagent or not Enforcement.has_begun(event):
        return None
    with Enforcement(event) as enforcement:
        roots = enforcement.checkouts | enforcement.shell_since
        work: Work = [(root, [STOP], _enforced(Served(root, event.harness).lessons)) for root in roots]
        breaches = enforcement.breaches(work)
        may_continue = bool(breaches) and not event.is_continued and _is_attended(event)
        if reasons := enforcement.objections(breaches, may_deny=may_continue):
            closing = "Do that now and then give your answer again, or say why it does not apply."
            return event.proceed(enforcement.send_back(f"{VOICE}{' '.join(reasons)} {closing}"))
        enforcement.add(work)
        enforcement.shell_since.clear()
    return None


def _is_attended(event: Event) -> bool:
    from axctl.harnesses import session_unit, source

    unit = session_unit(event.harness, event.session_id, event.text("transcript_path"))
    opening = source(event.harness).read(unit, None).sessions if unit else []
    event.note_audience(opening[0].session.interactive if opening else None)
    return not event.is_headless


def _enforced(lessons: "list[LessonItem]") -> "list[LessonItem]":
    return [lesson for lesson in lessons if lesson.guard]


def _may_concern(event: Event, enforced: "list[LessonItem]") -> bool:
    """Most calls have no word that a check names. Before a call, only what makes it an occasion matters."""
    from axctl.checks import actions

    checks = [lesson.check or {} for lesson in enforced]
    looked_at = [{"when": check.get("when")} for check in checks] if event.name == "PreToolUse" else checks
    needles = actions.needles(match for check in looked_at for match in actions.matches_in(check))
    command = event.call.command or ""
    return not all(checks) or any(needle in command for needle in needles) or actions.may_edit(command)


def _work(event: Event, enforced: "list[LessonItem]") -> "Work":
    cwd = os.path.realpath(event.cwd)
    home = paths.checkout_root(cwd)
    # A session that stands outside any checkout may still work in one.
    if home and not enforced:
        return []
    from axctl.checks import actions

    def locate(path: str) -> tuple[str, str] | None:
        path = os.path.realpath(os.path.expanduser(path))
        root = paths.checkout_root(path) or (cwd if not home and cwd in paths.ancestors(path) else None)
        return (root, path[len(root) :].lstrip("/")) if root else None

    call = event.call
    if call.kind == "edit":
        found = actions.of_changes(call.edits, locate)
    elif home and not _may_concern(event, enforced):
        return []
    else:
        found = actions.of_call(call.command, call.target, os.path.realpath(call.cwd), locate)
    work = (
        (root, own, enforced if root == (home or cwd) else _enforced(Served(root, event.harness).lessons))
        for root, own in actions.by_checkout(found).items()
    )
    return [part for part in work if part[2]]
