"""`python tests/hunt --seed 1 --count 2000`"""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle threads would count against the limit
    sys.path[0] = str(Path(__file__).resolve().parent.parent)
    from hunt.runner import main

    sys.exit(main())
