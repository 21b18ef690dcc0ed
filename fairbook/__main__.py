"""`python -m fairbook`."""

from fairbook.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
