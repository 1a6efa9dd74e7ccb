"""Whether a fix is of a known harmless class. Only such a fix is told before the user has accepted it."""

import posixpath
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from axctl.base.patterns import lazy_pattern
from axctl.base.safety import reads_as_instruction, risk
from axctl.lessons.fixes.attempts import Attempt, first_attempt
from axctl.lessons.fixes.edits import WELL_KNOWN_PROGRAMS, CommandChange, are_related
from axctl.lessons.fixes.sentences import Pair, new_flags
from axctl.shell import commands, harmless
from axctl.shell.error_forms import complaint
from axctl.shell.plain_values import is_identifier, is_path

_ENVIRONMENT_SCRIPT = lazy_pattern(
    r"[\w.~$/-]*/(?:bin/activate(?:\.\w+)?|nvm\.sh|\.cargo/env|sdkman-init\.sh|asdf\.sh)"
)
_NAMES_A_FOLDER = lazy_pattern(r"[A-Z_]*(?:CACHE|CACHE_(?:DIR|HOME)|TMPDIR|TARGET_DIR)")
# Without one of these a command does more than it was asked to.
_HOLDS_BACK = lazy_pattern(
    r"-[ni]$|--(?:dry|check|interactive|confirm|ff-only|force-with|frozen|locked|immutable|ignore-scripts|read-?only"
    r"|sandbox|safe|secure|ssl|tls|verify|keep|preserve|backup|no-clobber|noop|what-?if|soft|cached|staged|limit|where"
    r"|pretend|plan|preview|simulate|ignore-existing|require)|(?i:-D.*dry)"
)
# Such a command may act on other things, or on more, once it loses a word or runs from elsewhere.
_ACTING = commands.word_set(
    "apply create delete destroy drop flush rm remove purge prune clean reset sync rsync migrate upgrade downgrade "
    "upload publish deploy release push rollout up down uninstall"
)
_CONFINING = commands.word_set("firejail bwrap sandbox-exec nsjail unshare chroot ssh docker podman kubectl flock")
_ALIKE = 0.75


class _Fix(NamedTuple):
    edit: CommandChange
    pairs: Sequence[Pair]
    fixed: Attempt
    # The error itself listed what was added among the valid words.
    is_offered: bool


def is_harmless(edit: CommandChange, pairs: Sequence[Pair], *, is_offered: bool = False) -> bool:
    """The typical pair comes first."""
    recognise = _CLASSES.get(edit.type)
    return bool(recognise and recognise(_Fix(edit, pairs, first_attempt(pairs[0].fix), is_offered))) and not warning(
        edit, pairs
    )


def warning(edit: CommandChange, pairs: Sequence[Pair]) -> str | None:
    return None if edit.type in ("path", "nearby") else risk(f"{pairs[0].fix} {' '.join(edit.add)}")


def is_plain_path(path: str) -> bool:
    """An agent types the paths that it is shown, so a name could be a sentence that someone planted."""
    return path.count(" ") <= 1 and all(len(name) <= 60 and not _is_prose(name) for name in path.split("/"))


def _is_prose(name: str) -> bool:
    words = name.rpartition(".")[0].replace("_", " ").replace("-", " ") or name.replace("_", " ").replace("-", " ")
    return words.count(" ") >= 4 and reads_as_instruction(words)


def _a_path(fix: _Fix) -> bool:
    return all(map(is_plain_path, (*fix.edit.add, fix.pairs[0].mistake)))


def _a_directory(fix: _Fix) -> bool:
    return is_plain_path("".join(fix.edit.add)) and (_is_gentle(fix) or not _acts(fix))


def _is_gentle(fix: _Fix) -> bool:
    return _looks_or_checks(fix) or harmless.is_harmless_command(fix.fixed.text)


def _looks_or_checks(fix: _Fix) -> bool:
    return harmless.looks(fix.fixed.words) or harmless.checks(fix.fixed.words)


def _acts(fix: _Fix) -> bool:
    plain = [word for word in fix.fixed.words if word[:1] != "-"][:4]
    return any(not _ACTING.isdisjoint(word.split(":")) for word in plain)


def _is_unknown_to_its_program(fix: _Fix) -> bool:
    """Such a flag did nothing. One whose value was wrong chose something, and without it the default is chosen."""
    said = complaint(fix.pairs[0].error)
    return bool(
        said
        and said[0] == "word"
        and said[1].strip("-").partition("=")[0] in {word.strip("-") for word in fix.edit.drop}
    )


def _an_environment_script(fix: _Fix) -> bool:
    return bool(_ENVIRONMENT_SCRIPT.fullmatch("".join(fix.edit.add)))


def _a_cache_directory(fix: _Fix) -> bool:
    return all(_NAMES_A_FOLDER.fullmatch(name) and is_path(fix.fixed.variables.get(name, "")) for name in fix.edit.add)


def _a_wrapper_dropped_or_a_runner(fix: _Fix) -> bool:
    if fix.edit.drop:
        return _CONFINING.isdisjoint(fix.edit.drop)
    return harmless.is_runner(list(fix.edit.add)) and fix.edit.of in fix.fixed.words


def _another_runner(fix: _Fix) -> bool:
    old, new = list(fix.edit.drop), list(fix.edit.add)
    if not (old and new):
        return False
    if new_flags(fix.pairs) or commands.check_kind_of(fix.fixed.words):
        return harmless.is_harmless_command(" ".join(map(fix.fixed.spelled, fix.fixed.words)))
    is_respelled = "-".join(new) == "-".join(old) or [posixpath.basename(word) for word in new] == old
    is_of_the_family = len(new) == 1 and posixpath.basename(new[0]).removesuffix("w") in {*WELL_KNOWN_PROGRAMS, *old}
    runs_the_same = harmless.is_runner(new) or (harmless.is_runner(new[:-1]) and are_related(old[-1], new[-1]))
    return is_respelled or is_of_the_family or runs_the_same or harmless.looks(new)


def _a_word_dropped_or_offered(fix: _Fix) -> bool:
    edit = fix.edit
    added = [word for word in edit.add if word != "--" and word not in edit.drop]
    if any(_HOLDS_BACK.match(word) for word in edit.drop if word not in edit.add):
        return False
    if not added:
        is_only_separated = all(word in edit.add for word in edit.drop)
        return is_only_separated or _is_gentle(fix) or (_is_unknown_to_its_program(fix) and not _acts(fix))
    if edit.type == "word" and harmless.is_harmless_command(fix.fixed.text):
        return True
    only_looks = _looks_or_checks(fix)
    if fix.is_offered:
        return only_looks or SequenceMatcher(None, " ".join(edit.drop), " ".join(added)).ratio() >= _ALIKE
    # Another script, target, branch or package, for a command that still only looks or checks.
    return only_looks and all(word[:1] not in "-+" and (is_identifier(word) or is_path(word)) for word in added)


def _a_step_that_prepares(fix: _Fix) -> bool:
    return harmless.is_harmless_command(fix.pairs[0].fix or "")


def _a_known_stand_in(fix: _Fix) -> bool:
    words = " ".join(fix.edit.add).split()
    return is_identifier(words[0]) if len(words) == 1 else words == ["git", "commit"] or harmless.checks(words)


_CLASSES: dict[str, Callable[[_Fix], bool]] = {
    "path": _a_path,
    "nearby": _a_path,
    "directory": _a_directory,
    "source": _an_environment_script,
    "variable": _a_cache_directory,
    "wrapper": _a_wrapper_dropped_or_a_runner,
    "program": _another_runner,
    "word": _a_word_dropped_or_offered,
    "flag": _a_word_dropped_or_offered,
    "before": _a_step_that_prepares,
    "instead": _a_known_stand_in,
}
