"""`python -m spark_core` is the `spark-core` command."""

import sys

from spark_core.cli import main

if __name__ == "__main__":
    sys.exit(main())
