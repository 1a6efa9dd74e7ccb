"""What everything else stands on: records, settings, paths, time, text and redaction."""
