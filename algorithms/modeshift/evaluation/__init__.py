"""Scores, checks, figures and the report."""
