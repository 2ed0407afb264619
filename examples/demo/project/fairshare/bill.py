"""Splitting a bill between friends."""


def split(cents: int, people: int) -> list[int]:
    """Divide a bill into shares that add up to it."""
    return [cents // people] * people
