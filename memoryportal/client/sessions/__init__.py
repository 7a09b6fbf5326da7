"""Saving and resuming agent sessions from this machine. No transcript is ever opened."""
