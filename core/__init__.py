"""Signals, vehicle profiles, log readers and errors."""
