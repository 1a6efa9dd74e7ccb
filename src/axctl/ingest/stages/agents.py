"""Find the installed subagent definitions."""

from axctl.ingest.discovery import discovery_stage

STAGE = discovery_stage("agent")
