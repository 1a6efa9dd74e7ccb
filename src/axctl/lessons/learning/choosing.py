"""What `ax learn` reads, and whom it asks."""

from axctl.ai import AGENTS
from axctl.base import config
from axctl.base.errors import AxError
from axctl.harnesses import endpoint
from axctl.store.database import Store
from axctl.store.lookup import repository_here

# A list of wishes with their quotes is much longer than a retro.
_ANSWER_TOKENS = 8_000


def repositories(store: Store, directory: str, *, every: bool) -> list[str]:
    known: list[str] = store.column("SELECT DISTINCT repository_id FROM session WHERE repository_id NOT NULL")
    chosen = known if every else [one for one in [repository_here(store, directory)] if one in known]
    if not chosen:
        raise AxError(f"The graph holds no session{'' if every else ' of this repository'}. Run `ax ingest` first.")
    return chosen


def model(
    store: Store, agent: str | None, name: str | None, timeout: float, *, use_endpoint: bool, needed: bool
) -> endpoint.Model | None:
    """None when none is `needed` and no agent is installed."""
    if use_endpoint:
        return endpoint.configured(config.load(), least_tokens=_ANSWER_TOKENS, timeout=timeout)
    if agent := agent or endpoint.usual_agent(store):
        return endpoint.of_agent(agent, name, timeout)
    if needed:
        raise endpoint.EndpointError(
            f"No agent to ask: none of {', '.join(AGENTS)} is on the PATH. "
            "Use --ai for the endpoint in your settings, or --packets=DIR for any other model."
        )
    return None
