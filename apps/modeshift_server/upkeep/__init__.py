"""Looking after a site's data as a whole: backups, and files that no row names."""
