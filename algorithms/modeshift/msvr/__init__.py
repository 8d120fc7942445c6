"""Online models of a field: many sensors along one body, followed sample by sample."""
