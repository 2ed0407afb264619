import unittest

from fairshare.money import parse


class Parse(unittest.TestCase):
    def test_a_whole_price(self):
        self.assertEqual(parse("20"), 2000)

    def test_a_price_with_cents(self):
        self.assertEqual(parse("19.99"), 1999)
