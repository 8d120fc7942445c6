"""The `modeshift` command."""
