"""Nonlinear ARX models, and their training on simulation error."""
