"""Uploaded files, the recipes that read them, and the immutable versions that result."""
