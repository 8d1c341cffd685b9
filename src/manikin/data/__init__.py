"""Data sets and synthetic people."""
