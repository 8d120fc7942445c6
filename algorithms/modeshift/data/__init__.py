"""Recordings, and the readers that make them from plant exports."""
