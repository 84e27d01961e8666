import subprocess
import sys
import unittest


class PackageTest(unittest.TestCase):
    def test_loads_without_installed_packages(self):
        """The tool has to work wherever Python does."""
        loaded = subprocess.run([sys.executable, "-S", "-c", "import csv_dedup"])
        self.assertEqual(loaded.returncode, 0)
