"""An installed hpcmem works on its own."""
# Labels: long unsanitized
import ast
import builtins
import os
import re
import shutil
from pathlib import Path

from harness import HPCMEM, ROOT, Case, read_csv

BUILD = Path(HPCMEM).parent
RECIPE = ROOT / "jobs/packaging/package.py"


class Installed(Case):
    def run_main_job(self, prefix, *launcher):
        hpcmem = prefix / "bin/hpcmem"
        source = prefix / "share/hpcmem/jobs/examples/matrix.c"
        self.run_tool(hpcmem, "cc", "cc", "-O2", "-o", "matrix", source)
        loaded = self.run_tool(hpcmem, "record", "-o", "maps", "cat", "/proc/self/maps").stdout
        self.assertIn(str(prefix / "lib/hpcmem"), loaded)
        self.run_tool(hpcmem, "record", "-o", "store", "--", "./matrix")
        process = self.run_tool(*launcher, "-n", 3, hpcmem, "--stats", "store")
        self.assertIn("Across 3 ranks", process.stderr)
        self.assertEqual(process.stdout, self.analyze("store").stdout)
        self.assertIn(
            "matrix",
            [row["name"] for row in read_csv(self.dir / "hpcmem-database/tables/objects.csv")],
        )
        schema = prefix / "share/hpcmem/xml/experiment.xsd"
        self.run_tool("xmllint", "--noout", "--schema", schema, "hpcmem-database/experiment.xml")

    def test_source_archive_with_clang_and_mpich(self):
        """The archive holds the working tree, with the changes that are not committed."""
        self.run_tool("cpack", "--config", BUILD / "CPackSourceConfig.cmake", "-B", "packages")
        [archive] = self.dir.glob("packages/*.tar.gz")
        source = self.dir / "source"
        source.mkdir()
        self.run_tool("tar", "-xf", archive, "-C", source, "--strip-components=1")
        self.assertEqual([*source.glob("build*"), *source.glob(".git")], [])
        settings = [
            "HPCMEM_TESTS=OFF",
            "HPCMEM_WERROR=ON",
            "CMAKE_BUILD_TYPE=None",
            "CMAKE_C_COMPILER=clang",
            "MPI_C_COMPILER=mpicc.mpich",
        ]
        self.run_tool(
            "cmake", "-S", source, "-B", "source/build", *(f"-D{each}" for each in settings)
        )
        self.run_tool("cmake", "--build", "source/build", "--parallel", os.cpu_count())
        self.run_tool("cmake", "--install", "source/build", "--prefix", self.dir / "prefix")
        shutil.rmtree(source)
        self.run_main_job(self.dir / "prefix", "mpirun.mpich")

        mismatch = self.launch(["mpirun", "-n", 3, "prefix/bin/hpcmem", "-o", "other", "store"])
        self.assert_one_error(mismatch, "3 copies", "MPICH")

    def test_debian_package(self):
        self.run_tool("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "packages")
        [package] = self.dir.glob("packages/*.deb")
        self.assertIn("libhdf5", self.run_tool("dpkg-deb", "--field", package, "Depends").stdout)
        self.run_tool("dpkg-deb", "--extract", package, "root")
        self.run_main_job(self.dir / "root/usr", "mpirun")


class Versions(Case):
    def assert_configuration_refused(self, phrase, *settings):
        process = self.launch(["cmake", "-S", ROOT, "-B", "build", "-DHPCMEM_TESTS=OFF", *settings])
        self.assertNotEqual(process.returncode, 0)
        self.assertIn(phrase, " ".join(process.stderr.split()))

    def write(self, name, line):
        (self.dir / name).parent.mkdir(exist_ok=True)
        (self.dir / name).write_text(line + "\n")

    def test_cmake_refuses_libraries_that_would_not_build(self):
        self.write("Zydis/Zydis.h", "#define ZYDIS_VERSION (ZyanU64)0x0003000200010000")
        self.assert_configuration_refused("not from Zydis 4", f"-DZydis_INCLUDE_DIR={self.dir}")

        self.write("capstone/capstone.h", "#define CS_API_MAJOR 6")
        self.assert_configuration_refused("Capstone 4 or 5", f"-DCapstone_INCLUDE_DIR={self.dir}")

        self.write("FindHDF5.cmake", "set(HDF5_VERSION 1.12.0)")
        self.assert_configuration_refused("HDF5 1.12.0 cannot", f"-DCMAKE_MODULE_PATH={self.dir}")

    def test_spack_recipe_leaves_them_out(self):
        specs = re.findall(r'depends_on\("([\w-]+)@(.*?)"', RECIPE.read_text())

        def admits(name, *version):
            """An upper bound includes the versions that start with it."""
            for span in dict(specs)[name].split(","):
                bounds = [tuple(map(int, re.findall(r"\d+", end))) for end in span.split(":")]
                if bounds[0] <= version and version[: len(bounds[-1])] <= bounds[-1]:
                    return True
            return False

        releases = [(10, 6), (10, 7), (10, 11), (12, 0), (12, 1), (14, 6)]
        refused = [release for release in releases if not admits("hdf5", 1, *release)]
        self.assertEqual(refused, [(10, 6), (12, 0)])
        self.assertEqual([major for major in range(8) if admits("capstone", major, 0)], [4, 5])

    def test_spack_recipe_suits_spacks_oldest_python(self):
        """Before Python 3.9, a built-in type takes no subscript."""
        tree = ast.parse(RECIPE.read_text(), feature_version=(3, 6))
        subscripted = {
            ast.unparse(node.value) for node in ast.walk(tree) if isinstance(node, ast.Subscript)
        }
        self.assertEqual(subscripted & set(dir(builtins)), set())


class Companions(Case):
    def setUp(self):
        super().setUp()
        self.run_tool("cmake", "--install", BUILD, "--prefix", self.dir)

    def options(self, *command):
        return re.findall(
            r"^  .{4}(--[\w-]+)", self.hpcmem(*command, "--help").stdout, re.MULTILINE
        )

    def test_help_man_page_and_manual_agree(self):
        commands = re.findall(r"^  hpcmem ([a-z]+) ", self.hpcmem("--help").stdout, re.MULTILINE)
        options = set(self.options()).union(*(self.options(command) for command in commands))
        page = self.run_tool(
            "groff", "-ww", "-man", "-Tascii", "-P-cbou", "share/man/man1/hpcmem.1"
        )
        self.assertEqual(page.stderr, "")
        self.assertEqual(
            set(re.findall(r"^ {7}(?:-\w, )?(--[\w-]+)", page.stdout, re.MULTILINE)), options
        )

        manual = "".join(path.read_text() for path in self.dir.glob("share/doc/hpcmem/**/*.md"))
        letters = dict(re.findall(r"^ {7}(-\w), (--[\w-]+)", page.stdout, re.MULTILINE))
        mentioned = {
            letters.get(word, word) for word in re.findall(r"(?<![\w-])--?\w[\w-]*", manual)
        }
        self.assertEqual(options - mentioned, set())

    def test_completion(self):
        def complete(*words):
            script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _hpcmem "$1" "${!#}"'
            script += '; echo "${COMPREPLY[@]}"'
            completion = "share/bash-completion/completions/hpcmem"
            return self.run_tool(
                "bash", "-c", script, completion, "bin/hpcmem", *words
            ).stdout.split()

        self.assertEqual(complete("i"), ["import", "info"])
        self.assertEqual(complete("--me"), ["--merge-processes", "--metric", "--memory"])
        self.assertEqual(complete("record", "--"), self.options("record"))

    def test_modulefile(self):
        script = 'source /usr/share/modules/init/bash; module use "$0"; module load hpcmem'
        script += '; command -v hpcmem; ls "$HPCMEM_JOBS"'
        printed = self.run_tool("bash", "-c", script, self.dir / "share/modulefiles").stdout.split()
        self.assertEqual(printed[0], str(self.dir / "bin/hpcmem"))
        self.assertIn("analyze.sbatch", printed)
