"""From raw traces to a focused image."""
