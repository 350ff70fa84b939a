"""Other libraries at our stages' work. Each module is a program that `contest` runs."""
