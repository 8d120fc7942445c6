"""Order selection: which lags of which signals each output depends on."""
