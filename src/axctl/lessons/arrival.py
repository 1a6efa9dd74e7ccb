"""Why a lesson would not arrive. A face asks here before it says that one is told or enforced."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Literal

from axctl import harnesses
from axctl.base import clock, config
from axctl.base.errors import AxError
from axctl.briefing import notes
from axctl.briefing.items import LessonItem
from axctl.harnesses import own_hooks
from axctl.harnesses.declaration import Harness
from axctl.harnesses.instruction_files import loaded_text
from axctl.harnesses.own_hooks import HookState
from axctl.lessons import delivery
from axctl.lessons.model import Lesson, home_of
from axctl.lessons.policy import Policy, Standing
from axctl.store.database import Store

Use = Literal["telling", "reminding", "enforcing"]

# An agent without hooks matters only while the user works with it.
_IN_USE_DAYS = 30
_IN_USE = "SELECT DISTINCT source, repository_id FROM session WHERE started_at >= ?"
_NO_ROOM = "The start block has no room for it"
_MAKE_ROOM = "Write some rules down, give them a moment, or mute them."


@dataclass(frozen=True)
class Obstacle:
    cause: Literal["no_room", "no_hooks", "faulty_hooks", "turned_off"]
    stops: Use
    # False when it still gets through in another agent or repository, or by another route.
    is_total: bool
    # The cause and its remedy.
    text: str


def obstacles(
    store: Store, policy: Policy, lesson: Lesson, repository_id: str | None = None, *, is_in_a_file: bool = False
) -> list[Obstacle]:
    """Empty when all that the user has asked for happens. With no repository, wherever the lesson holds."""
    standing = policy.standing(lesson, repository_id)
    if standing.status != "told":
        return []
    routes, place = _routes(store, policy), home_of(lesson) or repository_id
    is_told = standing.is_spoken and not is_in_a_file and lesson.author != "instructions"
    uses: dict[Use, object] = {"telling": is_told, "reminding": standing.moment, "enforcing": standing.is_enforced}
    found = [one for use in uses if uses[use] for one in routes.blocking(use, lesson, standing, place)]
    return found + list(routes.crowding(lesson, standing, place) if is_told else ())


def texts(found: list[Obstacle]) -> list[str]:
    return list(dict.fromkeys(one.text for one in found))


def in_words(found: list[Obstacle], *, is_enforcing: bool) -> str | None:
    """What a face shows in place of "told" or "enforced"; None when that is true."""
    own = [one for one in found if (one.stops == "enforcing") == is_enforcing]
    is_total = any(one.is_total and one.stops != "reminding" for one in own)
    extent = "not" if is_total else "partly"
    return f"{extent} {'in force' if is_enforcing else 'delivered'}" if own else None


def crowded_out(store: Store, policy: Policy, repository_id: str | None) -> list[str]:
    """The user's rules that have no room in the start block of a repository, or of some, and no moment either."""
    routes = _routes(store, policy)
    left = (one for place in routes.places(repository_id) for one in routes.left_out(place))
    return sorted({one.id for one in left if one.is_own and not one.moment})


def _events_needed(use: Use, harness: Harness, standing: Standing) -> set[str]:
    on_a_call = "PreToolUse" if harness.dialect.hears_before_a_call else "PostToolUse"
    if use == "enforcing":
        check = standing.check or {}
        return {"Stop" if check.get("when") == "stop" else "PreToolUse", *(["PostToolUse"] if "after" in check else [])}
    if use == "reminding":
        return {"UserPromptSubmit" if field == "prompt" else on_a_call for field in standing.moment or ()}
    again = () if harness.dialect.after_compaction == "starts" else ("PreCompact", "UserPromptSubmit")
    return {"SessionStart", *again}


class _Routes:
    """The hooks and the start blocks. Each is worked out once, when a lesson first needs it."""

    def __init__(self, store: Store, policy: Policy) -> None:
        self._store, self._policy = store, policy
        self.left_out, self._switched_off = cache(self._left_out), cache(self._why_switched_off)

    @cached_property
    def _hooks(self) -> list[tuple[Harness, HookState]]:
        wirable = (one for one in harnesses.every() if one.wiring.hooks_file or one.wiring.script)
        return [(one, own_hooks.state(one)) for one in wirable]

    @cached_property
    def _in_use(self) -> set[tuple[str, str | None]]:
        rows = self._store.rows(_IN_USE, (clock.days_ago(_IN_USE_DAYS),))
        return {(source, place) for source, repository_id in rows for place in (repository_id, None)}

    def _root(self, place: str | None) -> str | None:
        """A repository that no ingest has seen goes by its path."""
        root: str | None = self._store.value("SELECT root_path FROM repository WHERE id = ?", (place,))
        return root or (place if place and place.startswith("/") else None)

    def _why_switched_off(self, place: str | None) -> str | None:
        try:
            is_on = config.load(self._root(place)).retro_inject
        except AxError as error:
            return f"Hooks stop at a fault in the settings: {error}."
        return None if is_on else "The setting retro.inject is false, so hooks deliver nothing."

    def blocking(self, use: Use, lesson: Lesson, standing: Standing, place: str | None) -> list[Obstacle]:
        if use != "enforcing" and (why := self._switched_off(place)):
            return [Obstacle("turned_off", use, True, why)]
        meant = [(one, state) for one, state in self._hooks if lesson.harness in (None, one.name)]
        if not any(state.is_installed for _, state in meant):
            whose = f"{meant[0][0].label} lacks" if len(meant) == 1 else "No agent has"
            return [Obstacle("no_hooks", use, True, f"{whose} ax's hooks, so nothing is delivered. Run `ax install`.")]
        used = [(one, state) for one, state in meant if state.is_installed or (one.name, place) in self._in_use]
        faulty = [(one, state) for one, state in used if state.lacking & _events_needed(use, one, standing)]
        # A start hook that works still gives the text once.
        is_total = len(faulty) == len(used) and all(use != "telling" or "SessionStart" in s.lacking for _, s in faulty)
        labels = defaultdict(list)
        for one, state in faulty:
            labels[state.is_installed, f"{state.fault}. {state.fix}"].append(one.label)
        return [
            Obstacle(
                "faulty_hooks" if is_there else "no_hooks", use, is_total, f"ax's hooks in {', '.join(own)} {what}"
            )
            for (is_there, what), own in labels.items()
        ]

    @cached_property
    def _items(self) -> dict[str | None, list[tuple[LessonItem, list[str]]]]:
        """By place, each with the repositories that it leaves out."""
        found = defaultdict(list)
        for place, item in delivery.lesson_items(self._store, self._policy):
            if "status" not in item:
                found[place].append((LessonItem(**item), item.get("except", [])))
        return dict(found)

    def places(self, place: str | None) -> list[str | None]:
        return [place] if place else list(self._items)

    def _left_out(self, place: str | None) -> list[LessonItem]:
        """As the start hook would find, for a session that is given every trial."""
        own = [*(self._items.get(place, []) if place else []), *self._items.get(None, [])]
        wanted = [item for item, exceptions in own if place not in exceptions]
        if not notes.crowded_out(wanted, notes.start_items(wanted, [], "")):
            return []
        root = self._root(place)
        found: dict[str, LessonItem] = {}
        for name in [one.name for one, state in self._hooks if state.is_installed] or harnesses.HARNESSES[:1]:
            loaded = notes.folded(loaded_text(name, root) if root else "")
            served = [one for one in wanted if one.harness in (None, name) and not notes.is_stated(loaded, one)]
            found |= {one.id: one for one in notes.crowded_out(served, notes.start_items(served, [], ""))}
        return list(found.values())

    def crowding(self, lesson: Lesson, standing: Standing, place: str | None) -> Iterator[Obstacle]:
        places = self.places(place) if standing.is_accepted else [place]
        full = [item for one in places for item in self.left_out(one) if item.id == lesson.id]
        if not full:
            return
        if standing.moment or lesson.trigger:
            when = "at its moment" if standing.moment else "once the mistake is made"
            yield Obstacle("no_room", "telling", False, f"{_NO_ROOM}, so it comes only {when}.")
        elif len(full) < len(places):
            yield Obstacle("no_room", "telling", False, f"{_NO_ROOM} in some repositories. {_MAKE_ROOM}")
        else:
            remedy = _MAKE_ROOM if full[0].is_own else "Once accepted, it goes before other advice."
            yield Obstacle("no_room", "telling", True, f"{_NO_ROOM}. {remedy}")


# A list asks about many lessons under one policy.
_routes = lru_cache(maxsize=1)(_Routes)
