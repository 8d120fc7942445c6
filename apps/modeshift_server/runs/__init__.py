"""Plugin runs, as jobs."""
