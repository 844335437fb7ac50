"""hpcmem diff."""
import csv

from harness import HPCMEM, ROOT, Case

MATRIX = (ROOT / "jobs/examples/matrix.c").read_text()


class Diff(Case):
    def result_of(self, source):
        (self.dir / "matrix.c").write_text(source)
        self.hpcmem("cc", "cc", "-O2", "-g", "matrix.c", "-o", "app")
        return self.analyze(self.record("./app")).folder

    def changes(self, *arguments):
        return list(csv.DictReader(self.hpcmem("diff", "--csv", *arguments).stdout.splitlines()))

    def test_loop_interchange(self):
        old = self.result_of(MATRIX)
        shifted = MATRIX.replace(
            "static double matrix", "\n\n\nlong pad[512];\nstatic double matrix"
        )
        new = self.result_of(shifted.replace("matrix[row][column]", "matrix[column][row]"))
        better = self.hpcmem("diff", old, new).stdout.split("Better loops")[1].splitlines()
        self.assertRegex(
            better[2], r"262,\d+ +32,\d+ +-229,\d+ +-87.5% +matrix.c:22-23 in sum_matrix$"
        )
        top = next(row for row in self.changes(old, new) if row["kind"] != "program")
        self.assertEqual(
            [top[key] for key in ("kind", "function", "old_line", "new_line")],
            ["loop", "sum_matrix", "18", "22"],
        )
        self.assertNotIn("loads", {row["metric"] for row in self.changes(old, new)})

        self.hpcmem("diff", "--fail-above", "d1_misses=0", old, new)
        self.hpcmem("diff", "--fail-above", "d1_misses=700%", new, old)
        run = self.launch([HPCMEM, "diff", "--fail-above", "d1_misses=600", new, old])
        self.assert_one_error(run, "d1_misses rose", "600%", status=3)
        self.assertIn("Worse loops", run.stdout)

    def test_equal_runs(self):
        old, new = self.result_of(MATRIX), self.result_of("\n" + MATRIX)
        self.assertEqual(self.hpcmem("diff", old, new).stdout, "Nothing changed.\n")
        self.assertEqual(self.changes(old, new / "experiment.csv"), [])

    def test_a_new_loop_displaces_no_other(self):
        start = "    double sum = 0;\n"
        extra = "    for (int i = 0; i < EDGE; i++)\n        sum += matrix[0][i];\n"
        end = "    return sum;\n"
        old = self.result_of(MATRIX.replace(start, start + "\n\n"))
        for source in (MATRIX.replace(start, start + extra), MATRIX.replace(end, extra + end)):
            changes = self.changes("--sort", "loads", old, self.result_of(source))
            self.assertEqual(
                [
                    (row["old_line"], row["change"])
                    for row in changes
                    if row["kind"] == "loop" and row["metric"] == "loads"
                ],
                [("", "1024")],
            )

    def test_saved_and_damaged_files(self):
        old = self.result_of(MATRIX)
        text, copy = (old / "experiment.csv").read_text(), self.dir / "copy.csv"
        copy.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n\r\n").encode())
        self.assertEqual(self.changes(old, copy), [])
        for content, phrase in [
            (text[:-20], "cut short"),
            ("".join(text.splitlines(True)[:4]), "some are missing"),
            (text.replace(",", ";"), "line 1"),
            (text.replace(",262144,", ',"262,144",'), "reformatted"),
        ]:
            copy.write_text(content)
            self.assert_one_error(self.launch([HPCMEM, "diff", old, copy]), copy, phrase)
        self.assert_one_error(self.launch([HPCMEM, "diff", old]), "two results", status=2)
        run = self.launch([HPCMEM, "diff", "--fail-above", "time=1", old, old])
        self.assert_one_error(run, '"time"', status=2)
