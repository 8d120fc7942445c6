"""Moving a model to a new operating mode from a few samples."""
