"""The stages that find skills, commands and agents on disk."""

from axctl.store.stages import Context, Counts, Problem, Stage


def _stage(kind: str) -> Stage:
    name = f"{kind}s"

    def run(context: Context) -> Counts:
        from axctl.skills import catalog

        store, request = context.store, context.request
        if request.rereads(name):
            store.run(f"UPDATE {catalog.table_of(kind)} SET stamp = '' WHERE kind = ?", (kind,))
        surveyed = catalog.survey(store, (kind,), request.directory)
        changed = catalog.save(store, surveyed)
        unread = (row for row in changed if row.problem and row.status == "live" and not row.body)
        context.problems.extend(Problem(row.path, None, str(row.problem)) for row in unread)
        context.problems.extend(Problem(str(e.filename), None, str(e.strerror)) for e in surveyed.failures.values())
        return {"found": len(surveyed.found), "changed": len(changed)}

    return Stage(name, run, is_derive=False)


STAGES = [_stage(kind) for kind in ("skill", "command", "agent")]
