"""Amounts of money, as whole cents."""


def parse(price: str) -> int:
    """Read a price such as "19.99"."""
    return int(float(price) * 100)
