"""A feature is one folder and one row. tests/variants builds the programs that these tests run."""
# Labels: quick unsanitized
import re
import xml.etree.ElementTree as ElementTree
from collections import Counter
from pathlib import Path

import traces
from browser import WithBrowser
from harness import HPCMEM, MPIRUN, ROOT, TRACES, Case, Result, needs_features

BUILD = Path(HPCMEM).parent
VARIANTS = BUILD / "tests/variants"


class Example(WithBrowser):
    """The one in doc/architecture.md."""

    PROGRAM = VARIANTS / "with_example"

    def analyze_with_example(self, launcher, *arguments):
        folder = self.fresh_path()
        return Result(folder, self.run_tool(*launcher, self.PROGRAM, "-o", folder, *arguments))

    def test_it_shows_up_everywhere(self):
        self.assertRegex(self.run_tool(self.PROGRAM, "--help").stdout, r"--alignment.SIZE")

        sizes = Counter()
        for tid in (1, 2):
            thread = traces.random_thread(tid, 20000, kinds="LS")
            traces.write_thread(self.dir / "run", 1, tid, thread)
            sizes.update(size for kind, address, size in thread if kind != "I" and address % 16)
        arguments = ["-a", "unaligned", "--alignment", 16, "run"]
        result = self.analyze_with_example([], *arguments)
        self.assert_same(result, self.analyze_with_example([*MPIRUN, "-n", 2], *arguments))

        total = sum(sizes.values())
        self.assertEqual(result.totals()["unaligned"], total)
        self.assert_additive(result)
        rows = [(int(row["size"]), int(row["count"])) for row in result.table("unaligned")]
        self.assertEqual(dict(rows), sizes)
        self.assertEqual([count for _, count in rows], sorted(sizes.values(), reverse=True))

        options = ElementTree.parse(result.folder / "config.xml").iter("OPTION")
        self.assertIn({"name": "alignment", "value": "16"}, [each.attrib for each in options])

        title, finding = "Unaligned accesses by size", f"{total:,} accesses are not aligned."
        self.assertIn(title, result.summary())
        self.assertIn(finding, result.summary())

        self.open(result)
        self.assertIn(finding, self.texts("#findings li"))
        self.assertIn(title, self.texts("figcaption"))
        self.assertEqual(self.texts("figure td:last-child"), [f"{count:,}" for _, count in rows])


class Removal(Case):
    def symbols(self, *files):
        listing = self.run_tool("nm", "--defined-only", "--extern-only", *files).stdout
        return set(re.findall(r"^\w+ \w (\w+)$", listing, re.MULTILINE))

    def check(self, feature):
        """Without its row none of its code is linked, so nothing else needs its folder."""
        program = VARIANTS / f"without_{feature}"
        own = self.symbols(*BUILD.glob(f"src/**/features/{feature}/**/*.o"))
        self.assertIn(f"{feature}_feature", own)
        self.assertEqual(own & self.symbols(program), set())

        job = ["-a", "all", "--no-symbols", TRACES / "edges_zip"]
        without = Result(self.dir / "out", self.run_tool(program, "-o", "out", *job))
        self.assert_same(self.analyze(*job), without)

        homes = [ROOT / top / "features" / feature for top in ("src", "tests")]
        users = [
            path
            for path in [*ROOT.glob("src/**/*.[ch]"), *ROOT.glob("tests/**/*.[ch]")]
            if f'"features/{feature}/' in path.read_text() and not set(homes) & set(path.parents)
        ]
        self.assertEqual(users, [])

    @needs_features("gcov")
    def test_gcov(self):
        self.check("gcov")

    @needs_features("jvm")
    def test_jvm(self):
        self.check("jvm")
