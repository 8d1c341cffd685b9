"""Thin interfaces over Manikin."""
