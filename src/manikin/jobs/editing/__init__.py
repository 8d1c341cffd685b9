"""Human-MoE's three ways to edit: by text, by parsing map, and by component."""
