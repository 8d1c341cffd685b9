"""Pixel operations that know nothing of bodies or networks."""
