"""The demo, which runs the real nodes and watches their topics."""
