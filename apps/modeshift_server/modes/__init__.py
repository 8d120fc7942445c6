"""Named operating modes, as stretches of dataset versions."""
