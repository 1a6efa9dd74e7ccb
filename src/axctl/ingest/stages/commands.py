"""Find the installed slash commands."""

from axctl.ingest.discovery import discovery_stage

STAGE = discovery_stage("command")
