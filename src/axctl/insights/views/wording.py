"""Insights in plain words: what each shows, and the headings of its columns."""

ABOUT = {
    "schema": "Each table of the store, with its number of rows.",
    "repositories": "The repositories that sessions ran in, with their clones. Those no longer on disk are here too.",
    "checkouts": "Each clone or worktree, with the sessions that ran in it and the commits that they made.",
    "git": "For each repository, how many of its commits ax can trace to the session that made them.",
    "sessions": "The latest sessions, with their calls, failures and plans.",
    "file-evidence": "How ax knows that a file was read, searched or edited, for each harness and tool.",
    "graph-health": "Checks of the store's own consistency. Each count should be zero.",
    "friction": "The latest failed calls, corrections and interruptions, each with its turn.",
    "tools": "Commands and tools by their number of failures. A search that finds nothing is no failure.",
    "feedback-loops": "For each command, whether it fails on the code, on the environment or on how it was called.",
    "verification-gaps": "Sessions that edited code and ran no test, lint or build afterwards.",
    "user-language": "Phrases that you keep typing, and how often they follow a failure or come with a correction.",
    "message-signals": "Messages grouped by what they do, such as approving or asking for a test, with examples.",
    "feedback-language": "Your approvals and corrections, grouped by meaning, with examples.",
    "reactions": "Your latest approvals and objections, beside the agent's words that they answer.",
    "reaction-themes": "Your reactions grouped by meaning, and whether they accepted, changed or refused the work.",
    "reaction-events": "Your latest reactions, what each was about, and whether it reads as a lasting wish.",
    "reaction-event-themes": "Your reactions grouped by what they were about.",
    "classifier-results": "The latest labels that the rules gave your messages. One message can have several.",
    "classifier-facts": "Each label with your message, the agent's last words and the failures just before.",
    "correction-contexts": "Each message in which you corrected an agent, with what came just before.",
    "classifier-outcomes": "Each label with what the agent did next, and what you said after that.",
    "classifier-themes": "The labels, by how many messages and sessions have them.",
    "harness-candidates": "Feedback that recurs, and the part of the setup that could answer it.",
    "token-impact": "Tokens per session, in each period between changes to your skills and instructions.",
    "cache-health": "Large sessions, those that read the least of their prompt from the cache first.",
    "workflow-impact": "Failures, corrections and interruptions per session, in each period between changes.",
    "codex-health": "The largest sessions of that harness, and how near they came to its context limit.",
    "closure": "Commits by kind, judged from their subject lines.",
    "post-feature-fixes": "Fix commits that touched a feature's files within 14 days of it.",
    "skill-candidates": "Folders in which fixes keep following features.",
}

CONFIDENCE_NOTE = "A rule's weight is a confidence that was set by hand. It is not measured."

_HEADINGS = {
    "ts": "When",
    "n": "Words",
    "ngram": "Phrase",
    "edge_count": "Uses",
    "signal_count": "With trouble",
    "near_correction_count": "In a correction",
    "near_failed_tool_count": "After a failure",
    "near_edit_count": "After an edit",
    "near_verification_count": "Asking for a check",
    "canonical_text": "Meaning",
    "command_norm": "Command",
    "cwd": "Folder",
    "source": "Harness",
    "turn_seq": "Turn",
    "user_seq": "Your turn",
    "assistant_seq": "The agent's turn",
    "user_text": "You said",
    "assistant_text": "The agent said",
    "previous_assistant": "The agent had said",
    "classifier_key": "Rule set",
    "classifier_version": "Its version",
    "confidence": "Rule weight",
    "avg_confidence": "Mean rule weight",
    "polarity": "Stance",
    "durability": "How lasting",
    "target": "About",
    "facts": "Messages",
    "workflow_epoch": "Period",
    "produced_count": "Commits by sessions",
    "touched_count": "Files changed",
    "checkout_linked_session_count": "Sessions in a clone",
    "overlap_count": "Shared files",
    "overlap_files": "Which",
    "fix_chain_count": "Repeat fixes",
    "friction_event_count": "Troubles",
    "plan_snapshot_count": "Plans",
    "subagent_dispatches": "Subagents",
    "head_sha": "Commit",
    "dirty": "Uncommitted changes",
    "remote_url": "Remote",
    "root_path": "Folder",
    "relation": "Use",
}


# The columns whose values are names from the code, and the names that more than their underscores hides.
_NAMED_BY_CODE = frozenset(
    """act check classifier_key durability gap kind label outcome polarity proposed_action proposed_layer reaction_type
    relation signal status target""".split()
)
_VALUES = {
    "add_context_guardrail": "add a rule to the instructions",
    "add_verification_gate": "enforce a check",
    "record_guidance": "write the wish down",
    "representation": "what the agent knows",
    "product_bug_signal": "the program itself failed",
    "expected_feedback": "a check found a fault in the code",
    "duplicate_file_identity": "a path counted as two files",
    "repository_sibling": "a repository counted twice",
    "missing_produced_scope": "a session's commit that git does not have",
    "skill_collision": "two different skills with one name",
    "duplicate_relation_edges": "a use of a file counted twice",
    "provider_event_integrity": "turns, calls or subagents whose session is missing",
    "tool_input": "the call's arguments",
    "one_off": "once",
    "session_preference": "for the session",
    "repo_preference": "for the repository",
    "global_preference": "everywhere",
    "misclassified_intent": "misread request",
    "search_miss": "a search found nothing",
    "guardrail": "refused by a rule or hook",
}


def in_words(column: str, value: object) -> object:
    """For people. JSON keeps the names."""
    is_named = column in _NAMED_BY_CODE or (column == "evidence" and value == "tool_input")
    if not is_named or not isinstance(value, str) or not value.replace("-", "_").isidentifier():
        return value
    return _VALUES.get(value) or value.removesuffix("-event").replace("_", " ")


def heading(column: str) -> str:
    if column in _HEADINGS:
        return _HEADINGS[column]
    if column.startswith("avg_"):
        return f"Mean {heading(column.removeprefix('avg_')).lower()}"
    words = column.removesuffix("_count") + "s" if column.endswith("_count") else column
    return words.replace("_", " ").capitalize()
