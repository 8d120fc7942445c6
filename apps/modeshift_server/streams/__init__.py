"""Live streams: a model that follows samples as they come."""
