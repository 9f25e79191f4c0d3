"""Simulated Navtech scans: what echoes there are, and how a receiver measures them."""
