"""hpcmem diff."""
# Labels: quick
import csv
import os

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
        self.assertEqual(self.hpcmem("diff", old, old).stdout, "Nothing changed.\n")
        # The stack lies elsewhere in each run, which moves a few misses.
        changes = self.changes(old, new / "experiment.csv")
        self.assertEqual(
            [
                row
                for row in changes
                if row["metric"] in ("loads", "stores") and "matrix" in row["file"]
            ],
            [],
        )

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
            (text.replace(",", ";"), "line 1: semicolons"),
            (text.replace("\n", "\r"), "CR alone"),
            (text.replace(",262144,", ",2.62144E+11,"), '"2.62144E+11" is not a plain number'),
            (text.replace(",262144,", ',"262,144",'), "reformatted"),
        ]:
            copy.write_text(content)
            self.assert_one_error(self.launch([HPCMEM, "diff", old, copy]), copy, phrase)
        self.assert_one_error(self.launch([HPCMEM, "diff", old]), "two results", status=2)
        run = self.launch([HPCMEM, "diff", "--fail-above", "time=1", old, old])
        self.assert_one_error(run, '"time"', status=2)


class SavedTables(Case):
    """The fuzzer's seed is a small result, with form feeds between its files."""

    FILES = ("experiment.csv", "tables/advice.csv", "tables/loop_traffic.csv", "tables/totals.csv")

    def result_of(self, save=lambda text: text):
        folder = self.fresh_path()
        (folder / "tables").mkdir(parents=True)
        seed = (ROOT / "tests/data/fuzz-seeds/result.txt").read_text()
        for name, text in zip(self.FILES, seed.split("\f")):
            (folder / name).write_text(save(text))
        return folder

    def test_quotes_and_empty_rows(self):
        def save(text):
            rows = [",".join(f'"{cell}"' for cell in row) for row in csv.reader(text.splitlines())]
            return "\n,,,\n".join(rows)

        text = self.hpcmem("diff", self.result_of(save), self.result_of()).stdout
        self.assertRegex(text, r"where\n +stays +95.7 +95.7 +stream +a.c:3 in main, on grid\n\n")
        self.assertRegex(text, r"64.2 -> 64.2 +8.0 -> 8.0")

    def test_formatted_numbers(self):
        for old, new, name in [
            ("regions,10", 'regions,"10,000"', "totals"),
            ("regions,10", "regions,1.23457E+11", "totals"),
            (",64.2,", ',"5,600",', "loop_traffic"),
            ("grid,95.7", "grid,95.7%", "advice"),
        ]:
            saved = self.result_of(lambda text: text.replace(old, new))
            run = self.launch([HPCMEM, "diff", saved, self.result_of()])
            self.assert_one_error(run, f"{name}.csv: line 2", "not a plain number")


class Comparability(Case):
    SOURCE = """
        #include <stdlib.h>
        void hpcmem_stop(void);
        volatile long cells[4096];
        int main(int count, char **words) {
            for (int i = 0; i < 4096; i++) {
                cells[i] = i;
                if (i == 1000 && count > 1) switch (*words[1]) {
                    case 'a': abort();
                    case 'e': exit(1);
                    case 's': hpcmem_stop();
                }
            }
        }
    """

    def setUp(self):
        super().setUp()
        (self.dir / "app.c").write_text(self.SOURCE)
        self.hpcmem("cc", "cc", "-O2", "-g", "app.c", "-o", "app")
        self.store = self.record("./app")
        self.whole = self.analyze(self.store).folder

    def result_of(self, *recording):
        store = self.fresh_path()
        self.launch([HPCMEM, "record", "-o", store, *recording])
        return self.analyze(store)

    def gate(self, old, new):
        return self.launch([HPCMEM, "diff", "--fail-above", "stores=1", old, new])

    def assert_incomparable(self, old, new, phrase):
        self.assert_one_error(self.gate(old, new), old, new, "not comparable", phrase)
        plain = self.launch([HPCMEM, "diff", "--csv", old, new])
        self.assert_one_error(plain, "warning", "not comparable", phrase, status=0)

    def assert_comparable(self, old, new):
        run = self.gate(old, new)
        self.assertEqual((run.returncode, run.stderr), (0, ""))

    def test_a_crash(self):
        crashed = self.result_of("./app", "abort").folder
        self.assert_incomparable(self.whole, crashed, "program crashed")
        self.assert_incomparable(crashed, crashed / "experiment.csv", "program crashed")
        again = self.analyze(crashed / "profile.h5").folder
        self.assert_incomparable(again, self.whole, "program crashed")

    def test_parts_of_a_run(self):
        for recording, phrase in [
            (["--length", 1000, "./app"], "was recorded: --length 1000."),
            (["--skip", 5, "./app"], "was recorded: --skip 5."),
            (["./app", "stop"], "in which recording was on"),
            (["./app", "exit"], "exited with a failure"),
        ]:
            part = self.result_of(*recording)
            self.assertIn(phrase, part.summary())
            self.assert_incomparable(self.whole, part.folder, phrase)
            self.assert_comparable(part.folder, part.folder)

    def test_windows_of_different_lengths(self):
        old, new = (self.result_of("--length", length, "./app").folder for length in (200, 100))
        self.assert_incomparable(old, new, "--length 100")

    def test_settings(self):
        small = self.analyze(self.store, "--D1", "4K,8,64").folder
        self.assert_incomparable(small, self.whole, "--D1 4096,8,64, and the new one 32768,8,64")
        chosen = self.analyze(self.store, "--threads", "0").folder
        self.assert_incomparable(self.whole, chosen, "Only the new one has --threads 0")
        respelled = self.analyze(self.store, "--D1", "32768,8,64", "--top", 3, "-a", "all").folder
        self.assert_comparable(self.whole, respelled)

    def test_saved_damaged_and_absent_tables(self):
        old = self.analyze(self.store).folder
        for name in ("settings", "limits"):
            table = old / f"tables/{name}.csv"
            text = table.read_text()
            table.write_text(text.replace(",", ";"))
            self.assert_one_error(self.gate(old, self.whole), table, "line 1")
            table.unlink()
            self.assert_one_error(self.gate(old, self.whole), "may not be comparable", status=0)
            table.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n\r\n").encode())
            self.assert_comparable(old, self.whole)

    def test_every_crashed_rank_is_named(self):
        for rank, arguments in enumerate([["abort"], [], ["abort"], ["abort"]]):
            environment = {**os.environ, "PMI_RANK": str(rank), "PMI_SIZE": "4"}
            self.launch([HPCMEM, "record", "-o", "ranks", "./app", *arguments], env=environment)
        self.assertIn(
            "3 processes (0, 2-3) ends where the program crashed", self.analyze("ranks").summary()
        )
