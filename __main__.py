"""Lets python -m steerwake stand in for the steerwake command."""

from steerwake.cli import main

if __name__ == "__main__":
    main()
