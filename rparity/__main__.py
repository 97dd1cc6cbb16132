"""``python -m rparity``."""

from rparity.cli import main

main(prog_name="rparity")
