"""Trains the built-in engine's scorer: `python -m training OUTCOMES.jsonl`."""
