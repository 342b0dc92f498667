"""Turns data into text, JSON, Markdown and HTML."""
