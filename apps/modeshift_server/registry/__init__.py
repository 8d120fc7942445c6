"""Models, their versions, aliases and shares."""
