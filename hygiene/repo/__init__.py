"""Git: the repository as it is now, and as it was."""
