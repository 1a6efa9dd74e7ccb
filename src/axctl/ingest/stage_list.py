"""The stages that follow reading and settling, in the order that they run. Each feature owns its own."""

from axctl.costs.stage import STAGE as PRICING
from axctl.feedback.classifiers_stage import STAGE as CLASSIFIERS
from axctl.feedback.reactions_stage import STAGE as REACTIONS
from axctl.feedback.turns_stage import STAGE as TURNS
from axctl.improve.stages import EXPERIMENTS, RETRO_LESSONS
from axctl.ingest.outcomes_stage import STAGE as OUTCOMES
from axctl.ingest.signals_stage import STAGE as SIGNALS
from axctl.insights.health_stage import STAGE as HEALTH
from axctl.instructions.stage import STAGE as RULES
from axctl.lessons.briefing_stage import STAGE as BRIEFING
from axctl.lessons.stage import STAGE as LESSONS
from axctl.memory.failures.stage import STAGE as FAILURES
from axctl.memory.handoff.stage import STAGE as THREADS
from axctl.memory.recall.stage import STAGE as SEARCH
from axctl.retros.stage import STAGE as RETROS
from axctl.sessions.commits.closure_stage import STAGE as CLOSURE
from axctl.sessions.commits.hotspots_stage import STAGE as HOTSPOTS
from axctl.sessions.commits.stage import STAGE as GIT
from axctl.skills.discovery import STAGES as DISCOVERY

STAGES = [
    *DISCOVERY,
    PRICING,
    GIT,
    THREADS,
    OUTCOMES,
    SIGNALS,
    CLOSURE,
    HOTSPOTS,
    RETROS,
    SEARCH,
    CLASSIFIERS,
    REACTIONS,
    TURNS,
    LESSONS,
    RULES,
    FAILURES,
    HEALTH,
    RETRO_LESSONS,
    EXPERIMENTS,
    BRIEFING,
]
