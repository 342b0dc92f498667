"""Runs the checks over recorded sessions and git history."""
