"""Values, errors, devices and weight files that every other package shares."""
