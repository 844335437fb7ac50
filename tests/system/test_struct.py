"""`hpcmem struct`, and reading structure files."""
# Labels: quick
import re
import xml.etree.ElementTree as ElementTree

import traces
from harness import HPCMEM, PROGRAMS, TRACES, Case, line_of, reference_data

FLOW = PROGRAMS / "control_flow.c"
LOOPS = PROGRAMS / "loops.c"
FREESTANDING = ["-shared", "-fPIC", "-nostdlib", "-fuse-ld=lld"]


def statements(element, path=()):
    """Yields (line, ranges, path), where the path has "loop" and the names of functions."""
    for child in element:
        if child.tag in "SC":
            ranges = re.findall(r"\[(\w+)-(\w+)\)", child.get("v"))
            yield child.get("l"), [(int(a, 16), int(b, 16)) for a, b in ranges], path
        step = "loop" if child.tag == "L" else child.get("n") if child.tag in "PA" else ""
        yield from statements(child, path + (step,) if step not in ("", "<inline>") else path)


class WithTraces(Case):
    def trace_at(self, module, addresses):
        folder = self.fresh_path()
        traces.write_modules(folder, [(0, 2**40, 0, module)])
        traces.write_thread(folder, 1, 1, [("I", address, 1) for address in addresses])
        return folder


class Struct(WithTraces):
    def structure(self, binary="app"):
        path = self.fresh_path()
        self.hpcmem("struct", "-o", path, binary)
        self.assert_valid_xml(path, "structure.xsd")
        return ElementTree.parse(path).getroot()

    def paths_of(self, root, source, tag):
        return {path for line, _, path in statements(root) if line == str(line_of(source, tag))}

    def check_control_flow(self, *build):
        self.run_tool(*build, "-g", FLOW, "-o", "app")
        root = self.structure()
        cases = [
            sum(end - start for start, end in ranges) * (1 if "loop" in path else -1)
            for line, ranges, path in statements(root)
            if line == str(line_of(FLOW, "switch_in_loop"))
        ]
        self.assertGreater(sum(cases), 100, "the cases lie inside the loop")
        self.assertEqual(root.findall(".//P[@n='straight']//L"), [])
        self.assertEqual(self.paths_of(root, FLOW, "cold_store"), {("with_cold_part", "loop")})
        self.assertIn(("irreducible", "loop"), self.paths_of(root, FLOW, "irreducible_store"))
        self.assertIn(("scale", "loop"), self.paths_of(root, FLOW, "vector_store"))
        self.assertTrue(root.findall(".//P[@n='rare@plt']"))

    def test_control_flow(self):
        fixed = [
            "-fno-PIE",
            "-no-pie",
            "-nostartfiles",
            "-Wl,--unresolved-symbols=ignore-all",
            "-Wl,-e,scale",
            "-Wl,--no-as-needed",
            "./libneeded.so",
        ]
        (self.dir / "needed.c").write_text("int sink; void rare(int value) { sink = value; }")
        self.run_tool("gcc", "-shared", "-fPIC", "needed.c", "-o", "libneeded.so")
        builds = [
            [compiler, level, *placement]
            for compiler in ("gcc", "clang")
            for level in ("-O0", "-O2")
            for placement in (["-shared", "-fPIC"], fixed)
        ]
        builds += [
            [
                "gcc",
                "-O3",
                "-march=skylake-avx512",
                "-mprefer-vector-width=512",
                "-shared",
                "-fPIC",
                "-fcf-protection",
            ]
        ]
        builds += [
            ["clang", "--target=aarch64-linux-gnu", level, *FREESTANDING]
            for level in ("-O0", "-O2")
        ]
        for build in builds:
            with self.subTest(" ".join(build)):
                self.check_control_flow(*build)

    def test_other_architectures_get_all_but_loops(self):
        self.run_tool(
            "clang",
            "--target=powerpc64le-linux-gnu",
            "-O2",
            "-g",
            *FREESTANDING,
            LOOPS,
            "-o",
            "app",
        )
        self.assertIn("loops are left out", self.hpcmem("struct", "app").stderr)
        self.assertEqual(
            self.paths_of(self.structure(), LOOPS, "helper_store"),
            {("nest", "outer_helper", "inner_helper")},
        )

    def check_inlining(self):
        root = self.structure()
        self.assertIn(
            ("nest", "loop", "loop", "outer_helper", "inner_helper", "loop"),
            self.paths_of(root, LOOPS, "helper_store"),
        )
        calls = {(call.get("f"), int(call.get("l"))) for call in root.findall(".//A[@n='']")}
        self.assertEqual(
            calls, {(str(LOOPS), line_of(LOOPS, tag)) for tag in ("inner_call", "outer_call")}
        )

    def build_loops(self, *build):
        self.run_tool(*build, "-O2", "-c", LOOPS, PROGRAMS / "library.c")
        self.run_tool(*build, "loops.o", "library.o", "-o", "app")

    def test_forms_of_dwarf(self):
        for compiler in ("gcc", "clang"):
            for flags in (
                ["-gdwarf-4"],
                ["-gdwarf-5"],
                ["-gdwarf-5", "-gsplit-dwarf"],
                ["-gdwarf-4", "-gsplit-dwarf"],
                ["-g", "-gz"],
            ):
                with self.subTest(compiler=compiler, flags=flags):
                    self.build_loops(compiler, *flags)
                    self.check_inlining()

    def described(self, *options):
        """The whole structure of app, which must have no gaps."""
        process = self.hpcmem("struct", *options, "app")
        self.assertEqual(process.stderr, "")
        return process.stdout

    def build_split(self, *build):
        """Returns the structure that the same build has when it is not split."""
        build = [*build, "-O2", "-Wl,--build-id=none", "-w"]
        objects = ["library.o", "loops.o"]
        for splitting in ([], ["-gsplit-dwarf"]):
            self.run_tool(*build, *splitting, "-c", LOOPS, PROGRAMS / "library.c")
            self.run_tool(*build, *objects, "-o", "app")
            if not splitting:
                plain = self.described()
        self.assertIn("inner_helper", plain)
        return plain

    def move_dwo_files(self):
        folder = self.fresh_path().parent
        for path in self.dir.glob("*.dwo"):
            path.rename(folder / path.name)
        return folder

    def test_sections_compressed_with_zstd(self):
        plain = self.build_split("gcc", "-g")
        for name in ("app", "loops.dwo"):
            self.run_tool("objcopy", "--compress-debug-sections=zstd", name)
            self.assertIn("ZSTD", self.run_tool("readelf", "--section-details", name).stdout)
            self.assertEqual(self.described(), plain)

    def test_packages_of_split_dwarf(self):
        for packer, *build in (
            ["dwp", "gcc", "-gdwarf-4"],
            ["dwp", "clang", "-gdwarf-4"],
            ["llvm-dwp", "clang", "-gdwarf-5"],
        ):
            with self.subTest(build):
                plain = self.build_split(*build)
                self.run_tool(packer, "-o", "app.dwp", "library.dwo", "loops.dwo")
                self.move_dwo_files()
                self.assertEqual(self.described(), plain)

    def test_missing_split_dwarf(self):
        plain = self.build_split("gcc", "-gdwarf-4")
        moved = self.move_dwo_files()
        self.assertEqual(self.described("-I", moved), plain)
        self.assertRegex(self.hpcmem("struct", "app").stderr, r"app: inlined calls .*\.dwo.* -I")

        starts = {
            start for _, ranges, _ in statements(ElementTree.XML(plain)) for start, _ in ranges
        }
        trace = self.trace_at(self.dir / "app", sorted(starts))
        self.assertNotIn(".dwo", self.analyze(trace, "-I", moved).summary())
        note = r"no inlined call: .*\.dwo.* for app; put it beside the binary, or use -I"
        self.assertRegex(self.analyze(trace, ranks=2).summary(), note)

        self.run_tool("dwp", "-o", "app.dwp", *moved.iterdir())
        self.build_split("clang", "-gdwarf-4")
        self.move_dwo_files()
        self.assertIn("of another build", self.hpcmem("struct", "app").stderr)

    def test_debug_link_and_stripped_files(self):
        for build_id in ("sha1", "none"):
            self.build_loops("gcc", "-g", f"-Wl,--build-id={build_id}")
            self.run_tool("objcopy", "--only-keep-debug", "app", "app.debug")
            self.run_tool("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app")
            self.check_inlining()
        self.assert_refused(["struct", "app.debug"], "app.debug", "holds no code")
        (self.dir / "app.debug").unlink()
        deepest = max((path for _, _, path in statements(self.structure())), key=len)
        self.assertRegex(" ".join(deepest), "^<unknown procedure> 0x[0-9a-f]+ loop loop loop$")

    def test_files_that_are_no_programs(self):
        self.assert_refused(["struct", LOOPS], LOOPS, "byte 0", "no ELF")
        self.build_loops("gcc")
        self.assert_refused(["struct", "loops.o"], "loops.o", "object file")
        (self.dir / "cut").write_bytes((self.dir / "app").read_bytes()[:5000])
        self.assert_refused(["struct", "cut"], "cut: byte")
        process = self.launch([HPCMEM, "struct", "--force", "-o", "app", "app"])
        self.assert_one_error(process, "the binary itself")


OLD_STRUCTURE = """<?xml version="1.0"?>
<!DOCTYPE HPCToolkitStructure [ <!-- "[ ) --> <!ELEMENT HPCToolkitStructure (LM)*> ]>
<HPCToolkitStructure i="0" version="4.6">
<LM n="/elsewhere/../lib/app" v="{}"><F n="a.c">
 <P n="f&lt;a, b&amp;&gt; [app]" l="3-20" v="{[0x100-0x200)}">
  <S l="4-4" v="{[0x100-0x110), [0x120-0x130)}"/>
  <L l="5-9" f="" v="{[0x108-0x109)}">
   <C l="6" v="{[0x108-0x10c)}" t="0x300"/>
   <A l="7" f="a.c" n=""><A l="1" f="b.h" n="=g"><S l="2" v="{[0x110-0x114)}"/></A></A>
   <A l="30" f="c.h" n="&lt;inline&gt;"><S l="30" v="{[0x114-0x118)}"/></A>
  </L>
 </P>
</F></LM></HPCToolkitStructure>
"""


class StructureFiles(WithTraces):
    def test_elements(self):
        (self.dir / "s.xml").write_text(OLD_STRUCTURE)
        trace = self.trace_at("/usr/app", [0x100, 0x108, 0x108, 0x110, 0x114, 0x12F, 0x130])
        result = self.analyze(trace, "-S", "s.xml", "-R", "a.c=/src/a.c")
        columns = ("kind", "file", "function", "line", "end_line", "instructions")
        self.assertEqual(
            [" ".join(row[name] for name in columns) for row in result.scopes()[2:-3]],
            [
                "file /src/a.c    6",
                "function /src/a.c f<a, b&> 3 20 6",
                "line /src/a.c f<a, b&> 4 4 2",
                "loop /src/a.c f<a, b&> 5 9 4",
                "line /src/a.c f<a, b&> 6 6 2",
                "line c.h f<a, b&> 30 30 1",
                "inline b.h '=g 1 2 1",
                "line b.h '=g 2 2 1",
            ],
        )
        self.assertIn("14.3% of instructions are attributed to no function", result.summary())
        self.assert_valid_xml(result.folder / "experiment.xml", "experiment.xsd")

    def test_hpctoolkits_files(self):
        files = sorted((reference_data() / "public/hpctoolkit/struct").glob("*.hpcstruct"))
        self.assertGreaterEqual(len(files), 6)
        for path in files:
            with self.subTest(path.name):
                module = ElementTree.parse(path).getroot()[0]
                starts = {start for _, ranges, _ in statements(module) for start, _ in ranges}
                result = self.analyze(self.trace_at(module.get("n"), starts), "-S", path)
                self.assert_additive(result)
                self.assertEqual(result.totals()["instructions"], len(starts))
                self.assertNotIn("to no function", result.summary())
                self.assertEqual(
                    sum(row["kind"] == "loop" for row in result.scopes()) > 0,
                    bool(module.findall(".//L")),
                )

    def test_bad_files(self):
        (self.dir / "secret").write_text("hidden")
        opening = OLD_STRUCTURE[: OLD_STRUCTURE.index("<S ")]
        external = f'<!ENTITY x SYSTEM "file://{self.dir}/secret">'
        cases = [
            (OLD_STRUCTURE[:400], "line 9"),
            (OLD_STRUCTURE.replace("</L>", "</A>"), "line 11"),
            (OLD_STRUCTURE.replace("<!ELEMENT", external + "<!ELEMENT"), "line 2: declares"),
            (OLD_STRUCTURE.replace("<!ELEMENT", '<!ENTITY % a "b"><!ELEMENT'), "entit"),
            (OLD_STRUCTURE.replace("b.h", "&x;"), "line 9"),
            (OLD_STRUCTURE.replace("4.6", "4.5"), "line 3: structure version"),
            (OLD_STRUCTURE.replace("0x110-0x114", "0x114-0x110"), "line 9"),
            (OLD_STRUCTURE.replace('l="6"', 'l="six"'), "line 8"),
            (opening + "<L l='1'>" * 100000, "line 6: elements nest deeper"),
            ("<html/>", "line 1"),
            ("", "line 1"),
        ]
        for content, phrase in cases:
            with self.subTest(phrase):
                (self.dir / "s.xml").write_text(content)
                self.assert_refused([TRACES / "edges_zip", "-S", "s.xml"], "s.xml: ", phrase)
