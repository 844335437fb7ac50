"""Includes follow the layers in doc/architecture.md."""
import re
import unittest

from harness import ROOT

CONFINED = {"mpi.h": "parallel", "hdf5.h": "store"}


class Layers(unittest.TestCase):
    def test_includes(self):
        rows = re.findall(
            r"^\| `(\w+)` \|.*\| (.*) \|$", (ROOT / "doc/architecture.md").read_text(), re.MULTILINE
        )
        names = [name for name, _ in rows]
        allowed = {
            name: names[index:] if below == "all below" else [name] + re.findall(r"\w+", below)
            for index, (name, below) in enumerate(rows)
        }
        sources = list((ROOT / "src").glob("*/*.[ch]"))
        self.assertGreater(len(sources), 50)
        for source in sources:
            layer, text = source.parent.name, source.read_text()
            for used in re.findall(r'#include "(\w+)/', text):
                self.assertIn(used, allowed[layer], source)
            for header in re.findall(r"#include <(.*)>", text):
                self.assertEqual(CONFINED.get(header, layer), layer, source)
