"""A rule that has left its file ends, and with it its denials. One that comes back holds again."""

import os

from axctl.harnesses import instruction_files
from axctl.lessons import adding, table
from axctl.lessons.model import Lesson
from axctl.store.stages import Context, Counts, Stage

GONE = "its instruction file no longer says it"


def run(context: Context) -> Counts:
    store, changed = context.store, 0
    for lesson in table.where(store, "author = 'instructions' AND ifnull(retired_reason, ?1) = ?1", (GONE,)):
        lines = [one for one in table.evidence(store, lesson.id) if one.cites == "line"]
        known = store.column("SELECT path FROM checkout WHERE repository_id = ?", (lesson.repository_id,))
        there = list(filter(os.path.isdir, known or [lesson.repository_id or ""]))
        # A side worktree may keep an old copy for months, so it counts only if the rule was read there.
        sources = [(one.ref or "").rpartition(":")[0] for one in lines]
        roots = [root for root in there if any(one.startswith(f"{root}/") for one in sources)]
        roots += map(instruction_files.main_checkout, there)
        if lines and roots:
            is_stated = any(_is_stated(lesson, [one.quote for one in lines], root) for root in dict.fromkeys(roots))
            if is_stated == bool(lesson.retired_reason):
                adding.retire(store, lesson, None if is_stated else GONE)
                changed += 1
    return {"rules": changed}


def _is_stated(lesson: Lesson, quotes: list[str], root: str) -> bool:
    from axctl.instructions import stating
    from axctl.instructions.drafts import drafts, folder_test
    from axctl.instructions.prose import Document

    for path in instruction_files.loaders(root):
        document = Document(instruction_files.text_of(path))
        if not lesson.key.startswith("rule:"):
            # ax drafted it, so it would again. The command alone may well stay in the file.
            if any(one.text == lesson.text for one in drafts(document, folder_test(root))):
                return True
            continue
        for quote in quotes:
            old = (one for one in Document(quote).passages if stating.key_token(one, lesson.check))
            reworded = (any(stating.likeness(one, stating.key_token(one, lesson.check))(document)) for one in old)
            if stating.quoted(document, quote) or any(reworded):
                return True
    return False


STAGE = Stage("rules", run)
