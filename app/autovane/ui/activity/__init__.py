"""The Activity page: every turn, what it cost, and why it went where it did."""
