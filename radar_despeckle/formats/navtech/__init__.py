"""Recordings of a scanning radar. `sources` opens any of them."""
