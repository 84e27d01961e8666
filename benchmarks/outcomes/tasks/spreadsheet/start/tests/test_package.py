import unittest

import sheet


class PackageTest(unittest.TestCase):
    def test_the_package_says_what_it_is(self):
        self.assertTrue(sheet.__doc__)
