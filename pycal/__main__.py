"""``python -m pycal``."""

from pycal.cli import main

main(prog_name="pycal")
