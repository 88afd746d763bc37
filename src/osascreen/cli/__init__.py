"""The `osascreen` command: parse, call, show."""
