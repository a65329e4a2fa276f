"""The SQLite database itself: connections, locks, backups and checks."""
