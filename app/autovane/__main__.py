"""`python -m autovane`."""

import sys

from autovane.cli import main

sys.exit(main())
