"""The shell or the sandbox refuses something."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from msgspec.structs import replace

from axctl import harnesses
from axctl.base.patterns import lazy_pattern
from axctl.lessons.dry_run import Matcher, PastCall, exactly
from axctl.lessons.fixes import fix_classes
from axctl.lessons.fixes.sentences import code, command, instruction
from axctl.lessons.fixes.subjects import OF_THE_MACHINE
from axctl.lessons.gate import Advice
from axctl.lessons.kinds.command import matcher_of
from axctl.lessons.kinds.mistakes import Mistakes, advice, commonest, runs_of, typical_first
from axctl.lessons.mining import LEAST_SESSIONS, Recurrence, Sighting, grouped, in_order, recurrences
from axctl.sessions.calls import LEAVES_SANDBOX
from axctl.shell.plain_values import is_identifier
from axctl.shell.tokens import segments

# The words that a shell takes for a pattern though they were meant for the program: how to know one, the character
# that does it, an example for when none can be shown, and the sentence. Any other is a look for files that are not
# there, which fails in every shell.
_NOT_MEANT_AS_PATTERNS = {
    "option": (r"-.*\*", "*", "--include=*.c", "{shell} rejects an unquoted {word}; quote the pattern."),
    "brackets": (r"[^\[]*\[.*\]", "[", "a/[id]", "{shell} rejects unquoted brackets, as in {word}; quote them."),
    "query": (r".*\w\?\w+=", "?", "a?page=2", "{shell} rejects an unquoted URL with a `?`, as in {word}; quote it."),
    "name": (r"\*[^/]*$", "*", "*.log", "{shell} rejects an unquoted pattern after `-name`, as in {word}; quote it."),
}
_SHAPES = {name: lazy_pattern(pattern) for name, (pattern, *_) in _NOT_MEANT_AS_PATTERNS.items()}
# What else it refuses: the words of its error, a glob of the commands that do it, and the sentence.
_SHELL = {
    "reserved_variable": (
        "read-only variable",
        "*{word}=*",
        "{word} is a read-only variable in {shell}; give yours another name.",
    ),
    "equals": (
        "= not found",
        "*echo ==*",
        "{shell} expands a word that starts with `=`; quote separators such as `'==='`.",
    ),
    "history": ("event not found", '*"*![a-zA-Z]*"*', "{shell} expands `!` inside double quotes; use single quotes."),
    "separator": (
        "not a valid statement separator",
        "* {word} *",
        "This {shell} has no {word}; separate commands with `;`.",
    ),
}
_SANDBOX = {
    "listen": "{word} cannot open a port inside the {harness} sandbox.",
    "network": "Commands such as {word} cannot reach the network inside the {harness} sandbox.",
    "git": "Commands such as {word} cannot write to `.git` inside the {harness} sandbox.",
    "write": "Commands such as {word} cannot write to {folder} inside the {harness} sandbox.",
}
_PLAIN_WORD = lazy_pattern(r"[\w./*?=&|~()\[\]@-]{1,60}")


class Environment(Mistakes):
    def recurring(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        """A shell that rejects an unmatched pattern does so in an option and in a path alike."""
        patterns = in_order(hit for hit in seen if hit.about.name == "glob" and _shape(hit.mistake))
        for hits in grouped(patterns, lambda hit: hit.about.shell, LEAST_SESSIONS):
            *others, key = sorted({hit.subject for hit in hits})
            yield Recurrence(key, "machine", hits, None, former_keys=tuple(others))
        yield from recurrences(hit for hit in seen if hit.about.name != "glob")

    def word(self, group: Recurrence) -> Advice:
        about = group.hits[0].about
        return (_of_sandbox if about.noun == "sandbox" else _of_pattern if about.name == "glob" else _of_shell)(group)


def _shape(word: str) -> str | None:
    return next((name for name, pattern in _SHAPES.items() if pattern.match(word)), None)


def _shown(words: Iterable[str], otherwise: str) -> str:
    plain = (word for word in words if _PLAIN_WORD.fullmatch(word) and fix_classes.is_plain_path(word))
    return next(plain, otherwise)


def _of_pattern(found: Recurrence) -> Advice:
    shapes = [_shape(hit.mistake) or "name" for hit in found.hits]
    shape = commonest(shapes)
    _, character, stand_in, sentence = _NOT_MEANT_AS_PATTERNS[shape]
    word = _shown((hit.mistake for hit in typical_first(found.hits) if _shape(hit.mistake) == shape), stand_in)

    def has_one_unquoted(call: PastCall, _input: str) -> bool:
        written = (pair for part in segments(call.command or "") for pair in pairwise(part.raw))
        bare = ((before, raw) for before, raw in written if set(raw).isdisjoint("'\"\\$"))
        return any(_shape(raw) == shape and (shape != "name" or before.endswith("name")) for before, raw in bare)

    return advice(
        found,
        "environment",
        sentence.format(shell=found.hits[0].about.shell, word=code(word)),
        Matcher(command=f"*{exactly(character)}*", accepts=has_one_unquoted),
        example=shape,
        forms=shapes,
        trigger={"error": "no matches found: -" if set(shapes) == {"option"} else "no matches found"},
        is_harmless=True,
        mistake=word,
    )


def _of_shell(found: Recurrence) -> Advice:
    about = found.hits[0].about
    error, commands, sentence = _SHELL[about.name]
    word = _shown((hit.mistake for hit in typical_first(found.hits)), "…")
    # Each harness may run another shell.
    used = {hit.harness for hit in found.hits}
    matcher = Matcher(command=commands.format(word=exactly(word)), accepts=lambda call, _: call.harness in used)
    text = sentence.format(shell=about.shell, word=code(word))
    return advice(found, "environment", text, matcher, trigger={"error": error}, is_harmless=True, mistake=word)


def _of_sandbox(found: Recurrence) -> Advice:
    pairs, names = typical_first(found.fix_pairs or found.hits), [hit.mistake for hit in found.hits]
    about, harness = pairs[0].about, pairs[0].harness
    is_named = all(map(is_identifier, about.detail.removeprefix("~/").split("/")))
    text = _SANDBOX[about.name].format(
        word=command(commonest(names)),
        harness=harnesses.harness(harness).label if harness in harnesses.HARNESSES else "harness's",
        folder=code(about.detail) if is_named else "the home directory",
    )
    # The refusal is worth telling by itself, so a fix that would need the user's say is left out.
    if found.edit and fix_classes.is_harmless(found.edit, pairs):
        text, matcher = f"{text} {instruction(found.edit, pairs)}.", matcher_of(found)
    else:
        found, matcher = replace(found, edit=None), runs_of([commonest(names)])
    return advice(
        found,
        "environment",
        text,
        matcher._replace(accepts=lambda call, given: call.harness == harness and not LEAVES_SANDBOX.search(given)),
        # A run that needed no port, or wrote nothing there, does not show that it could have.
        only_reports=about.name in ("listen", "write") and not found.edit,
        example=commonest(names),
        forms=names,
        trigger={"refusal": about.name},
        is_harmless=True,
    )


KIND = Environment("environment", *OF_THE_MACHINE)
