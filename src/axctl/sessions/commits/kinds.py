"""A commit's kind, from its subject line."""

from axctl.base.patterns import lazy_pattern


def _kinds(**words: str) -> dict[str, str]:
    return {word: kind for kind, listed in words.items() for word in listed.split()}


_PREFIXES = _kinds(
    feature="feat feature",
    fix="fix bugfix hotfix",
    refactor="refactor",
    test="test tests",
    docs="docs doc",
    chore="chore deps release ci build",
    revert="revert",
)
_VERBS = _kinds(
    feature="add adds added implement implements implemented support supports introduce introduces",
    fix="fix fixes fixed repair repairs repaired correct corrects corrected",
    refactor="refactor refactored clean cleaned cleanup simplify simplified",
    docs="document",
    chore="bump",
    revert="revert reverted",
)
_PREFIX = lazy_pattern(r"([\w./-]+)(?:\([^()]*\))?!?:\s*")
_FIRST_WORD = lazy_pattern(r"(?:\[[^\]]*\]\s*)?([a-z]+)\b")


def commit_kind(subject: str) -> tuple[str, str]:
    """The kind, and how sure that is: high, medium or low."""
    subject = subject.strip().lower()
    if prefix := _PREFIX.match(subject):
        if prefix[1] in _PREFIXES:
            return _PREFIXES[prefix[1]], "high"
        # Another prefix names a part of the project, as in `parser: fix escapes`.
        subject = subject[prefix.end() :]
    word = _FIRST_WORD.match(subject)
    return (_VERBS[word[1]], "medium") if word and word[1] in _VERBS else ("unknown", "low")
