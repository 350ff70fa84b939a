"""Trains the `objects` and `details` models. README.md beside this file is the manual."""
