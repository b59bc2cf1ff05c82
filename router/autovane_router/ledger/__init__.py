"""The record of turns, without their text."""
