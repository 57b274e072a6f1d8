"""`python -m symstat`."""

import sys

from symstat.cli import main

if __name__ == "__main__":
    sys.exit(main())
