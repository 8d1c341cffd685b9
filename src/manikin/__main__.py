"""`python -m manikin`, which is how `accelerate launch` starts it."""

from manikin.apps.cli import main

main()
