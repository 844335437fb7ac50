"""Metrics, configuration files and the written formats."""
# Labels: quick
import statistics
import xml.etree.ElementTree as ElementTree

import traces
from harness import PROGRAMS, TRACES, Case

FALSESHARE = [TRACES / "falseshare_zip", "-I", TRACES / "bin"]

STRUCTURE = """<HPCToolkitStructure version="4.9"><LM n="/app"><F n="a.c">
<P n="solve" l="1" v="{[0x10-0x11)}"><S l="2" v="{[0x10-0x11)}"/>
 <L l="3" v="{[0x20-0x21)}"><S l="4" v="{[0x20-0x21)}"/><S l="5" v="{[0x30-0x31)}"/></L></P>
<P n="help" l="9" v="{[0x40-0x41)}"><S l="9" v="{[0x40-0x41)}"/></P>
</F></LM></HPCToolkitStructure>"""

CONFIG = """<HPCPROF>
  <TITLE name="from a config"/>
  <PATH name="{bin}/*" viewname="src"/>
  <METRIC name="reads" displayName="r" display="false"><FILE name="{trace}" select="1"/></METRIC>
  <METRIC name="writes" displayName="w"><FILE name="{trace}" select="stores"/></METRIC>
  <METRIC name="odd, mix" displayName="m" percent="false" sortBy="true"><COMPUTE><math>
    <apply><plus/>
      <apply><divide/><ci>reads</ci><cn> 4 </cn></apply>
      <apply><minus/><apply><power/><cn>-2</cn><cn>2</cn></apply></apply>
      <apply><max/><ci>reads</ci><ci>writes</ci></apply>
    </apply>
  </math></COMPUTE></METRIC>
</HPCPROF>"""


class Metrics(Case):
    def test_formulas_use_each_scopes_sums(self):
        result = self.analyze(
            *FALSESHARE,
            "--derive",
            "ratio=stores/loads",
            "--sort",
            "ratio",
            "--derive",
            "spread = sdev(loads, stores) + min(ratio, 1)^2",
        )
        self.assert_additive(result)
        for row in result.scopes():
            loads, stores = int(row["loads"]), int(row["stores"])
            self.assertEqual(int(row["accesses"]), loads + stores)
            if loads == 0:
                self.assertEqual((row["ratio"], row["spread"]), ("", ""))
            else:
                self.assertAlmostEqual(float(row["ratio"]), stores / loads)
                self.assertAlmostEqual(
                    float(row["spread"]), abs(loads - stores) / 2 + min(stores / loads, 1) ** 2
                )
        ratios = [float(row["ratio"]) for row in result.scopes() if row["kind"] == "module"]
        self.assertEqual(ratios, sorted(ratios, reverse=True))

    def test_bad_formulas(self):
        for arguments, phrase in (
            (["--derive", "x=loads+*2"], "column 7"),
            (["--derive", "x=1+lods"], "column 3: there is no metric"),
            (["--derive", "loads=1"], "exists"),
            (["--derive", "x=" + "(" * 5000], "nesting"),
            (["--sort", "speed"], "choose from instructions"),
        ):
            self.assert_refused(FALSESHARE + arguments, phrase, status=2)

    def test_spread(self):
        """Each thread's runs of the four lines. The helper thread never enters `solve`."""
        runs = {
            (1, 1): [1, 10, 0, 0],
            (1, 2): [1, 0, 0, 0],
            (1, 3): [0, 0, 0, 50],
            (4, 4): [1, 5, 25, 0],
            (5, 5): [0, 0, 0, 1],
        }
        traces.write_modules(self.dir / "run", [(0, 0x1000, 0, "/app")])
        for (pid, tid), counts in runs.items():
            thread = [("I", 0x10 * n, 1) for n, count in enumerate(counts, 1) for _ in range(count)]
            traces.write_thread(self.dir / "run", pid, tid, thread)
        (self.dir / "s.xml").write_text(STRUCTURE)
        result = self.analyze("run", "-S", "s.xml", "-M", "stats", "-M", "thread", ranks=2)
        [loop] = [row for row in result.scopes() if row["kind"] == "loop"]
        for population, values, largest in (
            ("process", [10, 30, 0], "1"),
            ("thread", [10, 0, 30], "p1.t0"),
        ):
            mean, sdev = statistics.mean(values), statistics.pstdev(values)
            for name, value in dict(mean=mean, sdev=sdev, cv=sdev / mean, min=0, max=30).items():
                self.assertAlmostEqual(float(loop[f"instructions:{population}_{name}"]), value)
            self.assertEqual(loop[f"instructions:{population}_argmax"], largest)
        self.assertEqual(
            [
                loop[f"instructions:{thread}"]
                for thread in ("p0.t0", "p0.t1", "p0.t2", "p1.t0", "p2.t0")
            ],
            ["10", "0", "0", "30", "0"],
        )
        self.assertEqual(result.scopes()[0]["instructions:thread_min"], "1")


class Repeats(Case):
    def test_structure_file_config_and_profile_each_repeat_a_run(self):
        self.run_tool("g++", "-O2", "-g", "-static", PROGRAMS / "templates.cpp", "-o", "app")
        store = self.record("./app")
        options = ["-M", "stats", "--derive", "r=stores/loads", "--sort", "stores", "-R", "/x=/y"]
        direct = self.analyze(store, "--line-size", 32, *options)
        self.assert_valid_xml(direct.folder / "config.xml", "config.xsd")
        self.assert_same(direct, self.analyze("--config", direct.folder / "config.xml", ranks=2))
        self.assert_same(
            direct,
            self.analyze(direct.folder / "profile.h5", "--line-size", "32B", *options, ranks=2),
            ignoring=["config.xml"],
        )
        self.assert_refused(
            [direct.folder / "profile.h5", "--line-size", 64],
            "already reduced, with --line-size 32",
            status=2,
        )

        self.hpcmem("struct", "-o", "app.xml", "app")
        (self.dir / "app").unlink()
        self.assertTrue(
            self.analyze(store, "-S", "app.xml", *options).text("experiment.csv")
            == direct.text("experiment.csv")
        )

    def write_config(self, text):
        (self.dir / "c.xml").write_text(text.format(bin=TRACES, trace=FALSESHARE[0]))

    def test_hpcprof_flat_config(self):
        self.write_config(CONFIG)
        self.assert_valid_xml("c.xml", "config.xsd")
        result = self.analyze("--config", "c.xml")
        program = result.scopes()[0]
        self.assertNotIn("reads", program)
        self.assertEqual(program["writes"], program["stores"])
        self.assertEqual(float(program["odd, mix"]), int(program["loads"]) * 1.25 - 4)
        self.assertRegex(result.stdout, "^from a config(.|\n)* in worker")
        self.assert_same(result, self.analyze("--config", result.folder / "config.xml"))

    def test_bad_config(self):
        for old, new, phrase in (
            ("<divide/>", "<sin/>", "line 8: <sin>"),
            ("<cn> 4 </cn>", "", "line 8: <apply> of divide has 1"),
            ("<cn> 4 ", "<cn>4,5", "line 8: <cn>"),
            ("<TITLE", "<GROUP", "line 2: <GROUP>"),
            ('"false"', '"no"', "line 4"),
            ("</HPCPROF>", "", "line 13"),
        ):
            with self.subTest(phrase):
                self.write_config(CONFIG.replace(old, new))
                self.assert_refused(["--config", "c.xml"], f"c.xml: {phrase}")


class Formats(Case):
    def setUp(self):
        super().setUp()
        source = self.dir / "old" / 'a <&> "b".c'
        source.parent.mkdir()
        source.write_text((PROGRAMS / "loops.c").read_text())
        self.run_tool(
            "gcc", "-O2", "-g", "-I", PROGRAMS, source, PROGRAMS / "library.c", "-o", "app"
        )
        self.store = self.record_with("lackey", "./app")
        (self.dir / "new/deep").mkdir(parents=True)
        self.source = source.rename(self.dir / "new/deep" / source.name)

    def test_xml_agrees_with_csv(self):
        result = self.analyze(self.store, "-I", "new/+", "--derive", "r=stores/loads")
        self.assert_valid_xml(result.folder / "experiment.xml", "experiment.xsd")
        root = ElementTree.parse(result.folder / "experiment.xml").getroot()
        ids = {metric.get("n"): metric.get("i") for metric in root.iter("Metric")}
        self.assertEqual(
            root.find(".//Metric[@n='r (E)']/MetricFormula").get("frm"),
            f"(${ids['stores (E)']}/${ids['loads (E)']})",
        )

        def total(tags, name):
            return sum(
                int(value.get("v"))
                for tag in tags
                for element in root.iter(tag)
                for value in element.findall(f"M[@n='{ids[name]}']")
            )

        for tags, name in (
            (["SecCallPathProfileData"], "stores (I)"),
            (["PF"], "stores (I)"),
            (["S"], "stores (E)"),
            (["PF", "Pr"], "stores (E)"),
        ):
            self.assertEqual(total(tags, name), result.totals()["stores"])
        nodes = [int(node.get("i")) for node in root.iter() if node.tag in ("PF", "Pr", "L", "S")]
        self.assertEqual(nodes, list(range(2, len(nodes) + 2)))
        self.assertIn(f"./src{self.source}", [file.get("n") for file in root.iter("File")])
        self.assertEqual(result.text(f"src{self.source}"), self.source.read_text())

    def test_text_sections(self):
        text = self.analyze(
            self.store, "-R", f"{self.dir}/old={self.dir}/new/deep", "--sections", "loop,source"
        ).text("experiment.txt")
        self.assertNotIn("Procedure summary", text)
        self.assertRegex(text, r'Loop summary(.|\n)* a <&> "b".c:\d+-\d+ in inner_helper, inlined')
        self.assertRegex(text, r"\n +1,000 .* sink = k;")
