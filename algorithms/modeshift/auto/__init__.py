"""The search over kinds of model, and the state-space kind that only it fits."""
