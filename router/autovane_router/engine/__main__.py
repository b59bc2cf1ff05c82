"""Starts the built-in engine in its own folder, beside its .env."""

import sys

from autovane_router.engine.serving import main

sys.exit(main())
