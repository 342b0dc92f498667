"""The HTML pages of `hygiene coffee` and `hygiene replay`."""
