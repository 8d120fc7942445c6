"""One short declaration for each built-in plugin."""
