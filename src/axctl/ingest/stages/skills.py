"""Find the installed skills."""

from axctl.ingest.discovery import discovery_stage

STAGE = discovery_stage("skill")
