"""Commit calls, their outcome, and the detectors."""
