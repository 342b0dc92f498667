"""Checks: plain functions from an event and a context to findings."""
