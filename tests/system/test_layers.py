"""The source keeps to the layout and the conventions in doc/architecture.md."""
# Labels: quick unsanitized
import graphlib
import re
import unittest

from harness import ROOT

SOURCE = ROOT / "src"
TEXTS = {path.relative_to(SOURCE): path.read_text() for path in SOURCE.rglob("*.[ch]")}
CONFINED = {"mpi.h": "team", "hdf5.h": "store"}
STAGES = ("cli", "ingest", "scan", "driver", "report")


def includes(text):
    return re.findall(r'#include "(.*)"', text)


def assert_no_circle(node_of):
    graph = {}
    for path, text in TEXTS.items():
        used = {node_of(type(path)(header)) for header in includes(text)}
        graph.setdefault(node_of(path), set()).update(used - {node_of(path)})
    graphlib.TopologicalSorter(graph).prepare()


class Layers(unittest.TestCase):
    def test_folders_include_only_those_below(self):
        page = (ROOT / "doc/architecture.md").read_text()
        table = page.partition("## Folders")[2].partition("\n## ")[0]
        order = re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE)
        self.assertEqual(sorted(order), sorted({path.parts[0] for path in TEXTS}))
        for path, text in TEXTS.items():
            layer = path.parts[0]
            for header in includes(text):
                self.assertIn(header.partition("/")[0], order[order.index(layer) :], path)
            for header in re.findall(r"#include <(.*)>", text):
                self.assertEqual(CONFINED.get(header, layer), layer, path)

    def test_no_circle_of_modules(self):
        """A .c file and its header are one module."""
        assert_no_circle(lambda path: path.with_suffix(""))

    def test_no_circle_of_features_or_formats(self):
        assert_no_circle(lambda path: path.parts[:2] if len(path.parts) > 2 else path)

    def test_only_the_list_leads_to_a_feature(self):
        for path, text in TEXTS.items():
            if path.parts[0] != "features":
                used = {header for header in includes(text) if header.startswith("features/")}
                self.assertLessEqual(used, {"features/list.def"}, path)

    def test_stages_name_no_table_or_metric_of_a_feature(self):
        declarations = r"struct (?:table|metric)_spec \w+\[\] = \{(.*?)\n\};"
        names = {
            name
            for path, text in TEXTS.items()
            if path.parts[0] == "features"
            for body in re.findall(declarations, text, re.DOTALL)
            for name in re.findall(r'\{(?:\.name = )?"(\w{6,})"', body)
        }
        self.assertLessEqual({"miss_ratio_curve", "d1_misses"}, names)
        # Words that the formats of viewers have too.
        names -= {"inclusive", "statistics"}
        for path in SOURCE.rglob("*.[cj]*"):
            if path.relative_to(SOURCE).parts[0] in STAGES:
                self.assertEqual(names & set(re.findall(r'"(\w+)"', path.read_text())), set(), path)

    def test_a_function_that_can_fail_says_so(self):
        pattern = r"^(?:static )?void (\w+)\([^;{]*(?<!const )struct error \*\w+[^;{]*\)\s*\{"
        silent = [
            f"{path}: {name}"
            for path, text in TEXTS.items()
            if path.name != "error.c"
            for name in re.findall(pattern, text, re.MULTILINE)
        ]
        self.assertEqual(silent, [])
