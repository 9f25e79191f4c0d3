"""Measuring the models beside their baselines."""
