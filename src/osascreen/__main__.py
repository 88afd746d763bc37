"""`python -m osascreen`."""

from osascreen.cli.app import main

main()
