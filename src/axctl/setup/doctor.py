"""Checking that ax is set up and working. Nothing here changes anything."""

import os
import shlex
import shutil
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

import apsw

from axctl.base import clock, config, git, paths
from axctl.base.errors import AxError
from axctl.base.text import counted, one_line
from axctl.harnesses import HARNESSES, own_hooks
from axctl.harnesses.declaration import Harness
from axctl.harnesses.settings import chosen
from axctl.ingest import stream
from axctl.ingest.plan import plan
from axctl.instructions import guidance
from axctl.lessons import arrival, listing, table
from axctl.lessons.overhead import Overhead, overhead
from axctl.lessons.policy import Policy
from axctl.sessions.commits import clones
from axctl.setup import bundled, entries, hook_lines, program, service
from axctl.setup.plan import SetupPlan
from axctl.setup.wiring import skills_of
from axctl.store import database
from axctl.store.stages import Request
from axctl.userfiles import settings

_INSTALL, _INGEST = "Run `ax install`.", "Run `ax ingest`."
_STALE_DAYS = 7


@dataclass(frozen=True)
class Probe:
    name: str
    # ok, warn or fail.
    status: str
    detail: str
    fix: str | None = None


@dataclass(frozen=True)
class Diagnosis:
    ok: bool
    checks: list[Probe]
    overhead: Overhead | None


# A check without its name.
Finding = tuple[str, str] | tuple[str, str, str]


def diagnose() -> Diagnosis:
    hook_ms = cache(_hook_ms)
    checks = [
        _checked("program", _program),
        _checked("data directory", _data_directory),
        _checked("settings", _settings),
        store := _checked("store", _store),
        _checked("git", partial(_git, has_store=store.status == "ok")),
        _checked("last ingest", _last_ingest),
    ]
    for harness in chosen():
        if harness.wiring.hooks_file or harness.wiring.script:
            checks.append(_checked(f"{harness.name} hooks", partial(_hooks, harness, hook_ms)))
        if harness.wiring.server_file:
            checks.append(_checked(f"{harness.name} mcp", partial(_server, harness)))
        checks.append(_checked(f"{harness.name} skills", partial(_skills, harness)))
    checks += [_checked("hook errors", _hook_errors), _checked("daemon", _daemon), _checked("guidance", _guidance)]
    added = None
    if store.status != "fail":
        with database.reading() as graph:
            added = overhead(graph)
            checks += [
                _checked("rules", partial(_rules, graph)),
                *_sources(graph),
                _checked("prices", partial(_prices, graph)),
            ]
        checks.append(_checked("overhead", partial(_overhead, added, hook_ms)))
    return Diagnosis(all(check.status != "fail" for check in checks), checks, added)


def _checked(name: str, look: Callable[[], Finding]) -> Probe:
    try:
        return Probe(name, *look())
    except (AxError, OSError, apsw.Error) as error:
        problem = database.explained(error) if isinstance(error, apsw.Error) else error
        return Probe(name, "fail", str(problem), "Repair what is named here, and run `ax doctor` again.")


def _program() -> Finding:
    if found := shutil.which("ax"):
        return "ok", found
    return "warn", "ax is not on PATH", "Run `ax install`, and add ~/.local/bin to PATH."


def _data_directory() -> Finding:
    nearest = next(filter(os.path.exists, paths.ancestors(paths.data())))
    if not os.path.isdir(nearest) or not os.access(nearest, os.W_OK | os.X_OK):
        return "fail", f"{nearest} is not a writable directory", "Change its permissions, or set AX_DATA_DIR."
    return ("ok", nearest) if nearest == paths.data() else ("warn", f"{paths.data()} does not exist yet", _INSTALL)


def _settings() -> Finding:
    config.load(os.getcwd())
    return "ok", paths.config_file() if os.path.exists(paths.config_file()) else "defaults"


def _store() -> Finding:
    if not os.path.exists(paths.store_file()):
        return "warn", "there is no store yet", _INGEST
    with database.reading() as store:
        store.rows("SELECT rowid FROM turn_search WHERE turn_search MATCH 'ax' LIMIT 1")
        sessions, version = store.value("SELECT count(*) FROM session"), store.value("PRAGMA user_version")
    return "ok", f"format {version}, {counted(sessions, 'session')}, full-text search works"


def _git(*, has_store: bool) -> Finding:
    if not (found := shutil.which("git")):
        return "warn", "git is not on PATH, so commits are not read", "Install git."
    roots = [root] if (root := paths.checkout_root(os.getcwd())) else []
    if has_store:
        with database.reading() as store:
            roots += [clone.root for clone in clones.outdated(store)]
    if refusals := [said for _, said in git.ask_each(git.refusal, list(dict.fromkeys(roots))) if said]:
        return "warn", f"no history is read from {counted(len(refusals), 'checkout')}", f"{refusals[0]}."
    return "ok", found


def _sources(store: database.Store) -> Iterator[Probe]:
    found = [source for source in plan(store, Request()) if source.files]
    for source in found:
        status, fix = ("warn", _INGEST) if source.pending_files else ("ok", None)
        detail = f"{counted(source.files, 'transcript')}, {source.pending_files:,} pending"
        yield Probe(f"{source.source} history", status, detail, fix)
    if not found:
        yield Probe("history", "warn", "no transcripts were found", "Work with an agent first, or try `ax demo`.")


def _last_ingest() -> Finding:
    runs = (stream.read(run_id) or [] for run_id in reversed(stream.run_ids()))
    events = next((run for run in runs if run and run[-1]["kind"] == "run_finished"), None)
    if not events:
        return "warn", "none has finished", _INGEST
    hours = max(0, clock.seconds_between(events[-1]["ts"], clock.now()) / 3600)
    age = f"{hours * 60:.0f} min" if hours < 2 else f"{hours:.0f} h" if hours < 48 else f"{hours / 24:.0f} days"
    if events[-1]["status"] != "completed":
        errors = "".join(f"; {event['stage']}: {event['error']}" for event in events if event.get("error"))
        return "warn", f"failed {age} ago{errors}", "Run `ax ingest` to see the cause."
    return ("warn", f"{age} ago", _INGEST) if hours > _STALE_DAYS * 24 else ("ok", f"{age} ago")


def _hook_ms(*command: str) -> int | None:
    """How long a hook takes to start and do nothing; None when it cannot run."""
    started = time.monotonic()
    try:
        environment = os.environ | {"AX_HOOKS": "off"}
        subprocess.run(command, env=environment, input=b"", capture_output=True, check=True, timeout=10)
    except (OSError, subprocess.SubprocessError):
        return None
    return round((time.monotonic() - started) * 1000)


def _hooks(harness: Harness, hook_ms: Callable[..., int | None]) -> Finding:
    if plugin := bundled.plugin(harness):
        copy = SetupPlan().state_of(plugin.path, plugin.text)
        fix = "Delete it, and run `ax install`." if copy == "edited" else _INSTALL
        return ("ok", plugin.path) if copy == "current" else ("warn", f"{plugin.path} is {copy}", fix)
    wiring = harness.wiring
    own = own_hooks.in_settings(harness, settings.load(wiring.hooks_file or ""))
    for command in sorted({hook.command for hook in own}):
        if not _runs(command, hook_ms):
            return "fail", f"`{command}` does not run", _INSTALL
    if not (state := own_hooks.state(harness)).is_installed:
        return "warn", "not registered", _INSTALL
    if state.lacking:
        lacking = [event for event in wiring.own_events if harness.dialect.common_name(event) in state.lacking]
        return "warn", f"{state.fault.removeprefix('are ')} for {', '.join(lacking)}", state.fix
    return "ok", f"{counted(len(own), 'event')} in {wiring.hooks_file}" if own else "from the plugin ax@ax"


def _rules(store: database.Store) -> Finding:
    policy, stopped = Policy(store), defaultdict(list)
    views = [listing.view(store, policy, one) for one in table.where(store) if policy.standing(one).is_accepted]
    rules = [one for one in views if one.status == "told"]
    for rule in rules:
        # A rule that comes at its moment can do without the start block.
        for text in arrival.texts([one for one in rule.obstacles if one.cause != "no_room" or not rule.moment]):
            stopped[text].append(rule.id)
    if not stopped:
        return "ok", f"{counted(len(rules), 'rule')}, with nothing in the way" if rules else "none yet"
    # What stops every rule needs no list of them.
    fixes = (text if len(ids) == len(rules) else f"{', '.join(ids)}: {text}" for text, ids in stopped.items())
    count = len({one for ids in stopped.values() for one in ids})
    return "warn", f"{count:,} of {counted(len(rules), 'rule')} may not arrive", " ".join(fixes)


def _runs(command: str, hook_ms: Callable[..., int | None]) -> bool:
    """A line that the user edited may do anything, so it is only looked at."""
    if hook_lines.is_edited(command):
        return not any(map(own_hooks.is_gone, own_hooks.programs(command)))
    words = shlex.split(command)
    return hook_ms(*map(os.path.expanduser, words[: words.index("fire") + 1])) is not None


def _server(harness: Harness) -> Finding:
    is_there = any(entries.own_servers(harness, settings.load(path)) for path in harness.wiring.server_files())
    return ("ok", "registered") if is_there else ("warn", "not registered", _INSTALL)


def _skills(harness: Harness) -> Finding:
    states = [SetupPlan().state_of(file.path, file.text) for file in skills_of(SetupPlan(), harness)]
    detail = ", ".join(f"{states.count(state)} {state}" for state in sorted(set(states)))
    return ("warn", detail, "Run `ax install`.") if {"missing", "outdated"} & set(states) else ("ok", detail)


def _hook_errors() -> Finding:
    log = paths.data("logs", "hooks.log")
    if not os.path.exists(log) or time.time() - os.path.getmtime(log) > _STALE_DAYS * 86400:
        return "ok", f"none in {_STALE_DAYS} days"
    with open(log, encoding="utf-8", errors="replace") as file:
        last = file.read().strip().rpartition("\n")[2]
    return "warn", one_line(last, 160), f"Read {log}, then delete it."


def _daemon() -> Finding:
    if pid := service.running_pid():
        return "ok", f"running as process {pid}"
    if service.installed():
        return "warn", "installed but stopped", "Run `ax daemon start`."
    return "ok", "not installed; it is optional"


def _prices(store: database.Store) -> Finding:
    sql = "SELECT DISTINCT model FROM usage_cost WHERE cost_usd IS NULL AND model IS NOT NULL ORDER BY 1"
    if models := store.column(sql):
        fix = f"Run `ax pricing --refresh`, or set pricing.models in {paths.config_file()}."
        return "warn", f"no price for {one_line(', '.join(models), 160)}", fix
    return "ok", "every model has a price"


def _guidance() -> Finding:
    sources = [source for source in guidance.global_sources() if source.kind == "file"]
    if loose := [source.path for source in sources if not source.tracked]:
        return "warn", f"not tracked by git: {', '.join(loose)}", "Keep it in a repository, so a change can be undone."
    return "ok", "global instructions are tracked by git" if sources else "no global instructions"


def _overhead(added: Overhead | None, hook_ms: Callable[..., int | None]) -> Finding:
    if not added:
        return "ok", "no hook has recorded anything yet"
    return "ok", (
        f"per session, over {counted(added.sessions, 'session')}: about {added.tokens:,} tokens "
        f"(at most {added.most_tokens:,}) and {added.recorded_ms:,} ms in hooks that acted; besides, a hook takes "
        f"{hook_ms(*program.hook_command(HARNESSES[0]))} ms to start, up to twice for each of "
        f"{counted(added.tool_calls, 'tool call')}"
    )
