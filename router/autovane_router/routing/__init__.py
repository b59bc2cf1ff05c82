"""Which model serves a turn. Pure: the clock is passed in."""
