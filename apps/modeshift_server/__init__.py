"""The Modeshift server: one Django app for each noun."""
