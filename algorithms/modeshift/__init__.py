"""Modeshift."""
