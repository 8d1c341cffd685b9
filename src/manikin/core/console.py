"""Where progress bars go: stderr, so that stdout holds results alone."""

from rich.console import Console

CONSOLE = Console(stderr=True)
