"""Text that an agent's program must pass to its model as it is, and not act on."""

from axctl.base.patterns import lazy_pattern

# Gemini takes any `@` for a mention, in the middle of a word too, and searches for a file whose name holds the rest.
_MENTION = lazy_pattern(r"(?<!\\)@(?=\S)")
_COMMAND = lazy_pattern(r"\A(\s*)(?=[/!])")
_CODE_SPAN = lazy_pattern(r"((?<!`)`[^`\n]+`(?!`))")
_IMPORT = lazy_pattern(r"(?<![^\W_])@(?=\S)")
# A whole word, so that the backticks put around it touch nothing that would change their meaning.
_IMPORTING_WORD = lazy_pattern(r"(?<=[\s(])@[^\s`\\]*?[\w/](?=[.,;:!?)]*+\s)")
# In a skill, Claude Code runs !`command`, and a fenced block that opens with a `!`.
_SHELL_OUTPUT = lazy_pattern(r"(?<!\S)!(?=`)|(?<=```)!")


def inert(prompt: str) -> str:
    """For a prompt or a hook's context: no `@path` is attached, and no leading `/` or `!` makes it a command.

    Models read past a backslash, and a shell and Markdown both drop it.
    """
    if "@" in prompt:
        prompt = _MENTION.sub(r"\\@", prompt)
    return _COMMAND.sub(r"\1\\", prompt) if prompt.lstrip().startswith(("/", "!")) else prompt


def inert_markdown(text: str) -> str:
    """For an instruction file or a skill: no `@path` is imported, and no command is run. Code stays as it is."""
    text = _SHELL_OUTPUT.sub(r"\\!", text)
    if "\\`" in text or "`" in _CODE_SPAN.sub("", text):
        # Programs disagree on where such code ends. A backslash would not do, since Copilot imports past it.
        return _IMPORT.sub("&#64;", text)
    for pattern, replacement in ((_IMPORTING_WORD, r"`\g<0>`"), (_IMPORT, "&#64;")):
        parts = _CODE_SPAN.split(f" {text} ")
        parts[::2] = [pattern.sub(replacement, prose) for prose in parts[::2]]
        text = "".join(parts)[1:-1]
    return text
