"""A new checkout or worktree needs an install or a build before its first check."""

from collections import Counter
from collections.abc import Iterable, Sequence

from axctl.lessons.fixes.sentences import command
from axctl.lessons.gate import Advice
from axctl.lessons.kinds.mistakes import Mistakes, advice, error_trigger, failed_names, quoted_error, runs_of
from axctl.lessons.mining import LEAST_SESSIONS, Recurrence, Sighting, grouped, in_order, sessions
from axctl.shell import harmless
from axctl.shell.error_forms import known_wording


def _usual_steps(hits: list[Sighting]) -> list[str]:
    """The install, then the build, that enough sessions ran."""
    taken = sorted({(step, hit.root_id) for hit in hits if hit.change for step in hit.change.add})
    best: dict[bool, str] = {}
    for step, count in Counter(step for step, _ in taken).most_common():
        if count >= LEAST_SESSIONS:
            best.setdefault(not harmless.installs_dependencies(step.split()), step)
    return [step for _, step in sorted(best.items())]


class FreshCheckout(Mistakes):
    def group(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        for hits in grouped(in_order(seen), lambda hit: hit.repository_id, LEAST_SESSIONS):
            steps = set(_usual_steps(hits))
            pairs = [hit for hit in hits if hit.change and steps.intersection(hit.change.add)]
            # In a single checkout it is a plain prerequisite.
            if len({hit.checkout_id for hit in pairs}) > 1:
                errors = {error_trigger(hit)["error"] for hit in pairs}
                same = [hit for hit in hits if error_trigger(hit)["error"] in errors]
                yield Recurrence("dependency:", "repository", same, None)

    def word(self, group: Recurrence) -> Advice | None:
        steps, pairs = _usual_steps(group.hits), [hit for hit in group.hits if hit.edit]
        if not steps:
            return None
        phrases = Counter(known_wording(hit.error) for hit in group.hits)
        example = max(group.hits, key=lambda hit: phrases[known_wording(hit.error)])
        text = (
            "In a new checkout or worktree, the first check has failed to find its dependencies"
            f"{quoted_error(example, is_told=True)} until {' and then '.join(map(command, steps))} had run."
        )
        line = " && ".join(steps)
        return advice(
            group,
            "prerequisite",
            text,
            runs_of(failed_names(group))._replace(steps=steps),
            only_reports=True,
            fix=line,
            error=example.error,
            trigger=error_trigger(example),
            fix_pairs=sessions(pairs),
            is_harmless=harmless.is_harmless_command(line),
        )


KIND = FreshCheckout("fresh_checkout", "dependency")
