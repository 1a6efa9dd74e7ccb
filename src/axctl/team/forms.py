"""A mistake as it may leave the machine: program, subcommand, changed tokens and error signature, and no more."""

import posixpath
import re
from collections.abc import Collection

import msgspec
from msgspec import Struct

from axctl.base import paths
from axctl.base.records import content_id
from axctl.base.redaction import PLACEHOLDER, redact
from axctl.base.safety import HOLDS_A_SECRET
from axctl.base.signatures import SIGNATURE_LENGTH, masked
from axctl.lessons.fixes import edits
from axctl.lessons.fixes.attempts import Attempt, first_attempt
from axctl.lessons.fixes.edits import CommandChange
from axctl.lessons.fixes.failure import ERROR_LENGTH
from axctl.lessons.fixes.fix_classes import is_harmless, warning
from axctl.lessons.fixes.sentences import outline
from axctl.lessons.fixes.subjects import OF_A_COMMAND, OF_A_HARNESS, OF_THE_MACHINE, SHARED, subject_of
from axctl.lessons.mining import Sighting
from axctl.shell.plain_values import HIDDEN, plain_command, plain_value

COMMAND_NOUNS = OF_A_COMMAND
_MOST_TOKENS = 10
_TOKEN = re.compile(r"@?[\w.,:=+*/…-]{1,60}")
_PATH = re.compile(r"[\w.@+*\[\]()$-][\w.@+*\[\]()$/ -]{0,200}")
# Outside the repository, or a one-letter option with its value attached, which is how some programs take a password.
_NOT_A_PLAIN_TOKEN = re.compile(r"(?:^|[=:])(?:/(?!usr/|bin/|opt/|…)|\.\./)|://|^-[a-zA-Z]\w*\d|^-p\w{5}")
_PRIVATE = re.compile(r"(?i)~[/\\]|\$\{?HOME|[/\\-](?:Users|home)[/\\-]|\w@\w[\w-]*\.[a-z]")
_ENVIRONMENT = re.compile(
    r"shell:(?:zsh|bash|fish):(?:glob:(?:option|path)|reserved_variable:\w{1,30}|equals:|history:)"
    r"|shell:PowerShell:separator:|sandbox:(?:listen|network|git)"
)


class Form(Struct, frozen=True):
    """The fields of a `Sighting` that wording needs. Empty stands for none."""

    subject: str
    mistake: str
    error: str
    edit: str = ""
    fix: str = ""
    # Only a sandbox's refusal depends on it.
    harness: str = ""

    @property
    def id(self) -> str:
        return content_id(*msgspec.structs.astuple(self))

    @property
    def noun(self) -> str:
        return subject_of(self.subject).noun

    @property
    def family(self) -> str:
        """Forms of different families never make one lesson."""
        return "command" if self.noun in COMMAND_NOUNS else self.subject


def reduced(hit: Sighting, known_words: Collection[str] | None = None) -> Form | None:
    """None for a mistake that stays here. `known_words` are those of the lesson that it is a hit of, if any."""
    noun, name = hit.about.noun, _named(hit.subject)
    if noun not in SHARED:
        return None
    bare = Form(hit.subject, name, masked(hit.error)[:ERROR_LENGTH], harness=hit.harness if noun == "sandbox" else "")
    failed = first_attempt(hit.mistake)
    if noun == "error":
        # With no fix and no lesson it is a red test or the like, whose output is nobody else's business.
        # Under variables, its fix may hold only for their values, which are not sent.
        if failed.variables or not (hit.edit or known_words is not None):
            return None
        # An argument that no known error form named could be anything, a password included.
        if hit.edit and edits.decode(hit.edit).type == "word":
            return None
        words = [word for word in (word.partition("=")[0] for word in failed.words) if word in (known_words or ())]
        bare = msgspec.structs.replace(bare, mistake=" ".join(dict.fromkeys([*failed.name.split(), *words])))
    elif noun in OF_THE_MACHINE:
        is_pattern = noun == "sandbox" or hit.about.name in ("glob", "reserved_variable")
        bare = msgspec.structs.replace(bare, mistake=hit.mistake if is_pattern and _are_plain(hit.mistake) else HIDDEN)
        if noun == "shell":  # Its error repeats the word, and its lesson quotes none.
            bare = msgspec.structs.replace(bare, error="")
    if hit.edit and hit.fix:
        fixed = _with_fix(bare, failed, edits.decode(hit.edit), hit.fix)
        if is_shareable(fixed) and not _seems_milder(fixed, hit):
            return fixed
        if noun == "error":
            return None
    return bare if is_shareable(bare) else None


def _seems_milder(form: Form, hit: Sighting) -> bool:
    """Cutting a fix down must not hide what made it need the user's say."""
    cut, whole = edits.decode(form.edit), edits.decode(hit.edit or "")
    hides_warning = warning(whole, [hit]) not in (None, HOLDS_A_SECRET) and not warning(cut, [form])
    return hides_warning or (is_harmless(cut, [form]) and not is_harmless(whole, [hit], is_offered=hit.is_offered))


def _named(subject: str) -> str:
    """All of a subject but its noun."""
    return subject.removeprefix(f"{subject_of(subject).noun}:")


def _with_fix(form: Form, failed: Attempt, edit: CommandChange, fix: str) -> Form:
    if form.noun == "path":
        edit = CommandChange(edit.type, add=(posixpath.relpath(f"/{fix}", f"/{posixpath.dirname(form.mistake)}"),))
    elif edit.type != "instead":
        later = first_attempt(fix)
        fix = plain_command(" ".join(_fix_words(edit, failed, later)))
        if form.noun != "sandbox":
            mistake = " ".join([*edit.of.split(), *edit.drop]) or failed.name
            form = msgspec.structs.replace(form, mistake=mistake)
    return msgspec.structs.replace(form, edit=edit.encode(), fix=fix)


def _fix_words(edit: CommandChange, failed: Attempt, later: Attempt) -> list[str]:
    if edit.type == "variable":
        return [*(f"{name}={_value(name, later.variables.get(name, ''))}" for name in edit.add), later.name]
    if edit.type in ("flag", "word"):
        return outline(edit.of, edit.add, later.words, failed.words, _flag_value)
    if edit.type == "wrapper" and edit.add and edit.of in later.words:
        prefix = later.words[: later.words.index(edit.of) + 1]
        return [word if word in (*edit.add, edit.of) else _value("", word) for word in prefix]
    return list(edit.add) if edit.type in ("before", "program") else later.name.split()


def _flag_value(flag: str, value: str) -> str:
    return f"/{HIDDEN}" if value.startswith("/") else HIDDEN if "/" in value else _value(flag, value)


def _value(name: str, value: str) -> str:
    return plain_value(name, value) if _are_plain(value) else HIDDEN


def _are_plain(text: str) -> bool:
    tokens = text.split(" ") if text else []
    is_each_plain = all(_TOKEN.fullmatch(token) and not _NOT_A_PLAIN_TOKEN.search(token) for token in tokens)
    return is_each_plain and len(tokens) <= _MOST_TOKENS


def _is_inside(path: str) -> bool:
    return bool(_PATH.fullmatch(path)) and ".." not in path.split("/") and path.count(" ") <= 2


def is_shareable(form: Form) -> bool:
    """The one test of what may be sent, and of what may be believed when it comes from the server."""
    try:
        edit = edits.decode(form.edit) if form.edit else None
    except msgspec.DecodeError:
        return False
    if form.noun not in SHARED or not form.mistake or bool(edit) != bool(form.fix) or not _is_clean(form):
        return False
    if edit and (edit.encode() != form.edit or (edit.type in ("path", "nearby")) != (form.noun == "path")):
        return False
    if edit and (edit.type == "instead") != (form.noun in OF_A_HARNESS):
        return False
    name = _named(form.subject)
    if form.noun == "path":
        return name == form.mistake and all(map(_is_inside, filter(None, (name, form.fix))))
    if form.noun in OF_THE_MACHINE and not _ENVIRONMENT.fullmatch(form.subject):
        return False
    # An added argument that is no flag may be anything, so it is held to the rule for values.
    if edit and edit.type == "flag" and any(word[:1] != "-" and _value("", word) != word for word in edit.add):
        return False
    is_way_up = edit and edit.type == "directory" and set("".join(edit.add)) <= set("./")
    changed = " ".join([*edit.of.split(), *edit.drop, *(() if is_way_up else edit.add)]) if edit else ""
    # An edit's tokens have no quotes of their own, so `NAME=value` among them is held to the rule for values.
    settings = [word.partition("=") for word in changed.split() if "=" in word]
    if any(plain_command(text) != text for text in (form.fix, changed, form.mistake) if form.noun != "shell"):
        return False
    return all(map(_are_plain, (form.mistake, form.fix, changed, "" if form.noun == "error" else name))) and all(
        _value(key, value) == value for key, _, value in settings
    )


def _is_clean(form: Form) -> bool:
    text = " ".join(msgspec.structs.astuple(form))
    return (
        len(form.error) <= ERROR_LENGTH
        and len(form.subject) <= SIGNATURE_LENGTH + len("error:")
        and bool(re.fullmatch(r"[a-z-]{0,20}", form.harness))
        and text.isprintable()
        and PLACEHOLDER not in text
        and redact(text) == text
        # A repository may well have a folder called `home`.
        and not _PRIVATE.search(form.error if form.noun == "path" else text)
        and not (len(paths.home()) > 1 and f"{paths.home().rstrip('/')}/" in text)
    )
