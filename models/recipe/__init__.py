"""Trains Damascene's networks. README.md beside this file is the manual."""
