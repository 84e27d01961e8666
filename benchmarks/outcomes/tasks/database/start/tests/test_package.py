import unittest

import minisql


class PackageTest(unittest.TestCase):
    def test_the_package_says_what_it_is(self):
        self.assertTrue(minisql.__doc__)
