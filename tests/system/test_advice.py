"""Each kind of advice, on a slow program and on its fix."""
# Labels: long unsanitized
import re
import sys

from harness import HPCMEM, ROOT, TRACES, Case, line_of, needs_features, needs_own_tracer

sys.path.append(str(ROOT / "tests/benchmark"))
from slow_programs import PROGRAMS  # noqa: E402

SMALL_CACHES = ["--D1", "32K,8,64", "--L2", "256K,8,64", "--LL", "2M,16,64"]


class AdviceCase(Case):
    def setUp(self):
        super().setUp()
        self.machine = self.dir / "two-sockets.xml"
        topology = "package:2 numa:1 l3:1 l2:2 l1d:1 l1i:1 core:1 pu:1"
        self.run_tool("lstopo-no-graphics", "--input", topology, self.machine)

    def diagnose(self, program, flags, is_fixed):
        binary = self.dir / ("fixed" if is_fixed else "slow")
        self.run_tool(*program.build_command(flags, is_fixed, binary))
        self.store = self.record(binary, *program.small, options=["--whole"])
        return self.analyze("--machine", self.machine, *SMALL_CACHES, self.store)


@needs_own_tracer
@needs_features("advice")
class Kinds(AdviceCase):
    def check(self, program, flags):
        slow = self.diagnose(program, flags, is_fixed=False)
        first = slow.table("advice")[0]
        self.assertEqual(
            (first["kind"], first["file"]), (program.kind, str(program.source)), slow.stdout
        )
        if program.kind == "allocation":
            self.assertRegex(first["function"], "^smooth")
        else:
            self.assertEqual(int(first["line"]), line_of(program.source, "loop"), slow.stdout)
        self.assertEqual(first["object"], program.variable, slow.stdout)
        fixed = self.diagnose(program, flags, is_fixed=True)
        left = [row for row in fixed.table("advice") if row["file"] == first["file"]]
        if program.kind in ("stream", "not-memory"):
            left = [row for row in left if row["line"] == first["line"]]
        self.assertNotIn(program.kind, [row["kind"] for row in left], fixed.stdout)

    def test_each_slow_program_gets_its_advice_and_its_fix_does_not(self):
        for program in PROGRAMS:
            for flags in ("-O2", "-O3 -march=native"):
                with self.subTest(program=program.file, flags=flags):
                    self.check(program, flags)


BY_KIND = {program.kind: program for program in PROGRAMS}


@needs_own_tracer
@needs_features("advice")
class Results(AdviceCase):
    def test_slots_whose_pages_fit_the_tlb_are_told_to_pack(self):
        self.diagnose(BY_KIND["tlb"], "-O2", is_fixed=False)
        result = self.analyze("--machine", "zen5", self.store)
        self.assertEqual(result.table("advice")[0]["kind"], "split", result.stdout)

    def test_the_summary_leads_with_the_findings_of_the_table(self):
        result = self.diagnose(BY_KIND["interchange"], "-O2", is_fixed=False)
        lines = result.stdout.splitlines()
        rows = result.table("advice")
        self.assertEqual(
            ",".join(rows[0]),
            "order,kind,file,line,end_line,function,object,share_percent,basis,gain_percent,"
            "evidence,remedy",
        )
        self.assertEqual(lines[2], "Findings")
        self.assertLess(len(lines), 40)
        self.assertEqual(re.findall(r"\[([a-z-]+)\]", result.stdout), [row["kind"] for row in rows])
        self.assertIn(f"Why {rows[0]['evidence']} Try {rows[0]['remedy']}", result.summary())
        self.assertIn(
            "steps through pressure by 5,600 bytes, and uses 8 of every 64", result.summary()
        )
        self.assertEqual((rows[0]["function"], rows[0]["basis"]), ("relax", "model"))
        self.assertNotRegex(result.stdout, "0x|Cache model")
        self.assertIn("Cache model", result.text("experiment.txt"))

    def test_the_advice_is_the_same_on_any_ranks_and_from_the_profile(self):
        alone = self.diagnose(BY_KIND["first-touch"], "-O2", is_fixed=False)
        self.assert_same(
            alone, self.analyze("--machine", self.machine, *SMALL_CACHES, self.store, ranks=3)
        )
        again = self.analyze(alone.folder / "profile.h5")
        self.assertEqual(again.table("advice"), alone.table("advice"))

    def test_allocation_names_the_busiest_variable_and_nothing_of_mpi(self):
        source = ROOT / "tests/programs/mpi_buffers.c"
        self.run_tool("mpicc", "-O2", "-g", source, "-o", "buffers")
        result = self.analyze("-a", "advice", self.record("./buffers"))
        found = [row for row in result.table("advice") if row["kind"] == "allocation"]
        self.assertEqual([(row["function"], row["object"]) for row in found], [("fill", "often")])
        self.assertNotIn("once", found[0]["evidence"])
        name = f"{source.name}:{line_of(source, 'init')}"
        at_init = [row for row in result.table("objects") if row["name"] == name]
        self.assertEqual({(row["kind"], row["variable"]) for row in at_init}, {("library", "")})

    def test_first_touch_needs_several_domains(self):
        self.diagnose(BY_KIND["first-touch"], "-O2", is_fixed=False)
        result = self.analyze("-a", "advice", *SMALL_CACHES, self.store)
        self.assertEqual(result.table("advice")[0]["kind"], "stream")

    def test_any_trace_gets_advice_on_request_only(self):
        trace = TRACES / "falseshare_zip"
        self.assertFalse((self.analyze("-a", "all", trace).folder / "tables/advice.csv").exists())
        alone = self.analyze("-a", "advice", trace)
        self.assertEqual(alone.table("advice")[0]["basis"], "model")
        self.assert_same(alone, self.analyze("-a", "advice", trace, ranks=5))

    def test_diff_confirms_an_interchange(self):
        slow, fixed = (self.diagnose(BY_KIND["interchange"], "-O3", each) for each in (False, True))
        text = self.hpcmem("diff", slow.folder, fixed.folder).stdout
        self.assertRegex(
            text, r"gone +[\d.]+ +interchange +interchange.f90:\d+ in relax, on pressure"
        )
        before, after = re.search(r"([\d.]+) -> ([\d.]+) .* in relax", text).groups()
        self.assertAlmostEqual(float(before), 64, delta=2)
        self.assertLess(float(after), 9)

    def test_diff_gates_on_false_sharing(self):
        slow, fixed = (
            self.diagnose(BY_KIND["false-sharing"], "-O2", each) for each in (False, True)
        )
        gate = [HPCMEM, "diff", "--fail-above", "false_sharing=10"]
        self.assertRegex(
            self.run_tool(*gate, slow.folder, fixed.folder).stdout, "gone .* false-sharing"
        )
        self.assert_one_error(
            self.launch([*gate, fixed.folder, slow.folder]), "false_sharing rose", status=3
        )

    def test_diff_compares_bursts_by_rates(self):
        program = BY_KIND["split"]
        self.run_tool(*program.build_command("-O2", False, self.dir / "slow"))
        results = []
        for steps in (20, 60):
            result = self.analyze(self.record("./slow", 50_000, steps, options=["--whole"]))
            (result.folder / "tables/limits.csv").write_text("limit,ends_early,note\nbursts,0,\n")
            results.append(result)
        self.assertGreater(
            results[1].totals()["d1_read_misses"], 2 * results[0].totals()["d1_read_misses"]
        )
        gate = self.hpcmem(
            "diff", "--fail-above", "d1_misses=20", *(each.folder for each in results)
        )
        self.assertIn("d1_misses per MB accessed", gate.stdout)
