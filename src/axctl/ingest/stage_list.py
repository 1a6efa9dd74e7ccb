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
from axctl.memory.failures.stage import HINTS as FAILURE_HINTS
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
    SEARCH,
    CLASSIFIERS,
    REACTIONS,
    THREADS,
    TURNS,
    OUTCOMES,
    SIGNALS,
    CLOSURE,
    HOTSPOTS,
    RETROS,
    FAILURES,
    HEALTH,
    LESSONS,
    RULES,
    FAILURE_HINTS,
    RETRO_LESSONS,
    EXPERIMENTS,
    BRIEFING,
]
# When a long ingest reaches a key, a spare core begins on these. They must not read what the stages in between write,
# nor write what those read.
RUN_AHEAD = {GIT: [CLASSIFIERS, REACTIONS], THREADS: [LESSONS]}
