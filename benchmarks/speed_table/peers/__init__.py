"""Peers are other libraries that do our stages' work. `contest` runs each module as a program."""
