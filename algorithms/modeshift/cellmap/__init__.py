"""Clustered generalized cell mapping: where a plant settles, from which states, and how likely it is to leave."""
