"""What the apps' APIs have in common."""
