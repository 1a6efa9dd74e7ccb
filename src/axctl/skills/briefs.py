"""Classify briefs: task files that ask for a skill's role, and reading the answers back."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from axctl.base.errors import AxError, RefusedError
from axctl.base.paths import task_directory
from axctl.base.text import one_line
from axctl.skills import scoring as rules
from axctl.skills.catalog import checkout_at
from axctl.skills.judgments import set_brief_roles
from axctl.skills.roles import role_weights, unclassified
from axctl.skills.taste import Skill, known_skills, skill_name
from axctl.skills.usage import source
from axctl.store.database import Store
from axctl.userfiles import files, frontmatter

_PREFIX, _SUFFIX = "classify-", ".md"
_BLANK: dict[str, object] = {"primary_role": None, "secondary": [], "confidence": 1.0, "rationale": None}
_BODY = """
# Which role does this skill play?

Fill in `primary_role` above, and any `secondary` roles, then run `ax skills lint`.

- Invocations: {skill.total} ({skill.uses_30d} in the last 30 days)
- Sessions: {skill.sessions}
- Corrected: {skill.corrections}
{description}
| Role | The skill... | Weight |
|---|---|---|
{roles}

Any other lower-case word makes a new role of weight 1.

## To investigate

    ax skills stats {name}
    ax skills pairs {name}
    ax skills recent {name}
"""


@dataclass(frozen=True)
class Brief:
    skill: str | None
    path: str
    # From classify: written, answered, exists or error. From lint: applied, pending or error.
    status: str
    roles: tuple[str, ...] = ()
    error: str | None = None


@dataclass(frozen=True)
class Briefs:
    directory: str
    dry_run: bool
    rows: list[Brief]

    @property
    def has_error(self) -> bool:
        return any(row.error for row in self.rows)


def _body(skill: Skill, weights: dict[str, float]) -> str:
    about = f"\nIts description, as data: {one_line(skill.description, 600)}\n" if skill.description else ""
    table = "\n".join(f"| {role} | {meaning} | {weights[role]:g} |" for role, (_, meaning) in rules.ROLES.items())
    return _BODY.format(skill=skill, description=about, roles=table, name=shlex.quote(one_line(skill.name, 500)))


def classify(
    store: Store,
    names: Sequence[str],
    directory: str,
    out_dir: str | None,
    *,
    dry_run: bool,
    use_model: bool = False,
    agent: str | None = None,
) -> Briefs:
    """Write a brief per skill. With `use_model` or an `agent`, that answers it, or one that is still untouched."""
    known, weights = known_skills(store), role_weights(directory)
    skills = [known[name] for name in dict.fromkeys(skill_name(store, name) for name in names)] or unclassified(store)
    folder, ask = os.path.abspath(out_dir or task_directory(checkout_at(directory))), None
    if use_model or agent:
        from axctl.skills.ai_roles import role_classifier

        ask = role_classifier({role: meaning for role, (_, meaning) in rules.ROLES.items()}, agent)
    rows = []
    for skill in skills:
        path = os.path.join(folder, f"{_PREFIX}{rules.slug(skill.name)[:100]}{_SUFFIX}")
        blank = {"ax_classify": skill.name, **_BLANK}
        existing = frontmatter.parse(files.read_text(path)) if os.path.lexists(path) and ask else None
        if os.path.lexists(path) and not (existing and existing.fields == blank):
            rows.append(Brief(skill.name, path, "exists"))
            continue
        answer = {}
        try:
            if ask and not dry_run:
                answer = ask(skill.name, skill.description, source(store, skill.name).body).model_dump()
        except AxError as error:
            # The next skill would meet the same endpoint.
            rows.append(Brief(skill.name, path, "error", error=str(error)))
            break
        if not dry_run:
            body = existing.body if existing else _body(skill, weights)
            files.write_text(path, frontmatter.render(blank | answer, body), backup=False)
        roles = (answer["primary_role"], *answer["secondary"]) if answer else ()
        rows.append(Brief(skill.name, path, "answered" if answer else "written", roles))
    return Briefs(folder, dry_run, rows)


def _answer(document: frontmatter.Document) -> tuple[str, ...]:
    """The roles that a brief gives, the primary first; none while it is pending."""
    primary, secondary = document.fields["primary_role"], document.fields.get("secondary") or []
    if primary is None or (isinstance(primary, str) and not primary.strip()):
        return ()
    others = document.names("secondary") if isinstance(secondary, str) else secondary
    if not isinstance(others, list):
        raise RefusedError("`secondary` must be a list of roles")
    return tuple(dict.fromkeys(map(rules.role_name, [primary, *others])))


def _lint(store: Store, path: str, dry_run: bool) -> Brief:
    name = None
    try:
        document = frontmatter.parse(files.read_text(path))
        name = document.text("ax_classify") or None
        if document.error or not name or "primary_role" not in document.fields:
            raise RefusedError(
                document.error or "the file must start with `ax_classify` and `primary_role` between `---` lines"
            )
        if not (roles := _answer(document)):
            return Brief(name, path, "pending")
        given = document.fields.get("confidence")
        name, confidence = skill_name(store, name), rules.confidence(1.0 if given is None else given)
        if isinstance(document.fields.get("rationale"), dict | list):
            raise RefusedError("`rationale` must be text")
        if not dry_run:
            set_brief_roles(store, name, roles, confidence, document.text("rationale"))
            os.remove(path)
    except (AxError, OSError) as error:
        return Brief(name, path, "error", error=str(error))
    return Brief(name, path, "applied", roles)


def lint(store: Store, directory: str, task_dir: str | None, *, dry_run: bool) -> Briefs:
    folder = os.path.abspath(task_dir or task_directory(checkout_at(directory)))
    names = sorted(os.listdir(folder)) if os.path.exists(folder) else []
    briefs = [os.path.join(folder, name) for name in names if name.startswith(_PREFIX) and name.endswith(_SUFFIX)]
    return Briefs(folder, dry_run, [_lint(store, path, dry_run) for path in briefs])
