"""hpcmem removes only what it wrote, and shows no file to more people than could read it."""
# Labels: quick
import fcntl
import os
import shutil
import stat
import subprocess

import h5py
from faults import WithFaults
from harness import HPCMEM, ROOT, TRACES, Case

TRACE = TRACES / "edges_zip"
PROGRAM = "volatile long v[64];\nint main(void)\n{\n    v[0] = 1;\n    v[1] = 2;\n}\n"


def files_below(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


class Force(Case):
    def test_existing_result(self):
        self.hpcmem(TRACE)
        self.assert_one_error(self.launch([HPCMEM, TRACE]), "hpcmem-database", "--force")
        self.hpcmem(TRACE, "--force", "-f", "csv")
        self.assertFalse((self.dir / "hpcmem-database/experiment.xml").exists())
        self.assertEqual([path.name for path in self.dir.iterdir()], ["hpcmem-database"])

    def test_other_folders_are_refused(self):
        mine = self.dir / "mine"
        mine.mkdir()
        with h5py.File(mine / "part-000000.h5", "w") as file:
            file["years of work"] = [1]
        before = files_below(mine)
        for command in ([], ["import"], ["record"]):
            process = self.launch([HPCMEM, *command, "--force", "-o", "mine", TRACE])
            self.assert_one_error(process, "mine", "not an hpcmem")
        self.assertEqual(files_below(mine), before)

    def test_project_with_a_copied_profile(self):
        result = self.analyze(TRACE)
        project = self.dir / "project"
        (project / ".git").mkdir(parents=True)
        (project / "solver.c").write_text(PROGRAM)
        for name in ("profile.h5", "config.xml"):
            shutil.copy(result.folder / name, project)
        before = files_below(project)
        process = self.launch(["env", "-C", project, HPCMEM, "--force", "-o", ".", "profile.h5"])
        self.assert_one_error(process, "not an hpcmem result")
        self.assertEqual(files_below(project), before)

    def assert_notes_stay(self, folder):
        notes = ["notes.txt", "tables/mine.csv", "src/mine.c", "v4/src/mine.c"]
        for name in notes:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(name)
        (folder / "empty").mkdir()
        (folder / "link").symlink_to(self.dir / "nowhere")
        self.hpcmem("--force", "-f", "csv", "-o", folder, TRACE)
        found = files_below(folder)
        self.assertEqual([found.pop(name).decode() for name in notes], notes)
        self.assertEqual(found, files_below(self.analyze("-f", "csv", TRACE).folder))
        self.assertTrue((folder / "empty").is_dir() and (folder / "link").is_symlink())

    def test_notes_in_a_result_stay(self):
        self.assert_notes_stay(self.analyze("-a", "all", "-f", "xml,v4", TRACE).folder)

    def test_result_of_the_first_release(self):
        self.assert_notes_stay(shutil.copytree(ROOT / "tests/data/result-0.1.0", self.dir / "old"))

    def test_own_file_in_the_way(self):
        folder = self.analyze("-f", "csv", TRACE).folder
        (folder / "report.html").write_text("my own")
        before = files_below(folder)
        process = self.launch([HPCMEM, "--force", "-o", folder, TRACE])
        self.assert_one_error(process, "report.html", "did not write it")
        self.assertEqual(files_below(folder), before)

    def test_input_inside(self):
        self.hpcmem(TRACE, "-o", "out")
        self.hpcmem("import", TRACE, "-o", "out/store")
        process = self.launch([HPCMEM, "--force", "-o", "out", "out/store"])
        self.assert_one_error(process, "holds the input")

    def test_struct(self):
        binary = next((TRACES / "bin").iterdir())
        (self.dir / "solver.c").write_text(PROGRAM)
        process = self.launch([HPCMEM, "struct", "--force", "-o", "solver.c", binary])
        self.assert_one_error(process, "solver.c", "no structure file")
        self.assertEqual((self.dir / "solver.c").read_text(), PROGRAM)
        self.hpcmem("struct", "-o", "own.xml", binary)
        self.hpcmem("struct", "--force", "-o", "own.xml", binary)


class TwoJobs(Case):
    def test_second_record_is_refused(self):
        source = '#include <stdio.h>\nint c;\nint main(void){puts("");fflush(0);c=getchar();}'
        (self.dir / "wait.c").write_text(source)
        self.hpcmem("cc", "gcc", "-o", "wait", "wait.c")
        command = [HPCMEM, "record", "-q", "--force", "-o", "store", "./wait"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, cwd=self.dir, **pipes) as first:
            first.stdout.readline()
            self.assert_one_error(self.launch(command, input=""), "another job")
        self.assertEqual(first.returncode, 0)
        self.assertEqual(os.listdir(self.dir / "store"), ["part-000000.h5"])

    def test_running_job_is_known_by_a_record_lock(self):
        """NFS sends those to its server, but not flock on a folder."""
        hidden = self.dir / ".out.partial-abcdef"
        hidden.mkdir()
        with open(hidden / "claim", "w") as claim:
            claim.write("another-node")
            claim.flush()
            fcntl.lockf(claim, fcntl.LOCK_EX)
            self.assert_one_error(self.launch([HPCMEM, "-o", "out", TRACE]), "another job")
            self.assertEqual(os.listdir(self.dir), [hidden.name])
        self.hpcmem("-o", "out", TRACE)
        self.assertEqual(os.listdir(self.dir), ["out"])

    def test_project_folder_keeps_its_group(self):
        self.dir.chmod(0o2770)
        self.hpcmem("-o", "out", TRACE)
        for folder in ("out", "out/tables"):
            self.assertTrue((self.dir / folder).stat().st_mode & stat.S_ISGID)


class Sync(WithFaults):
    def test_everything_is_on_disk_before_the_rename(self):
        files = len(files_below(self.analyze(TRACE).folder))
        calls = self.count_calls([TRACE], 1, FAULT="sync")
        self.assertGreater(calls, files)
        # The last is for the rename itself.
        folder = self.fresh_path()
        process = self.run_with_fault([TRACE], folder, 1, FAULT="sync", FAULT_AT=calls - 1)
        self.assert_one_error(process, "cannot write")
        self.assertFalse(folder.exists())


class Sources(Case):
    def analyze_table(self, source):
        source.write_text("int made_up_secret;\n")
        (self.dir / "t.csv").write_text(f"file,line,misses\n{source},1,5\n")
        self.addCleanup(os.umask, os.umask(0o022))
        return self.analyze("-f", "xml,txt,html,v4", "t.csv")

    def modes_of_copies(self, result):
        contents = {**files_below(result.folder), "report.html": result.page_data().encode()}
        return {
            name.partition("/")[0]: stat.S_IMODE((result.folder / name).stat().st_mode)
            for name, content in contents.items()
            if b"made_up_secret" in content
        }

    def test_only_source_code_is_copied(self):
        (self.dir / "link.c").symlink_to("token")
        for name in ("private.env", "link.c"):
            result = self.analyze_table(self.dir / name)
            self.assertEqual(self.modes_of_copies(result), {})
            self.assertIn("no source code", result.summary())

    def test_copies_are_no_more_readable(self):
        source = self.dir / "home/a.c"
        source.parent.mkdir()
        source.touch()
        copies = ["src", "v4", "report.html", "experiment.txt"]
        for of_file, of_folder, expected in [
            (0o644, 0o755, 0o644),
            (0o600, 0o755, 0o600),
            (0o640, 0o755, 0o640),
            (0o644, 0o700, 0o600),
        ]:
            source.chmod(of_file)
            source.parent.chmod(of_folder)
            modes = self.modes_of_copies(self.analyze_table(source))
            self.assertEqual(modes, dict.fromkeys(copies, expected))

    def test_edited_source(self):
        source = self.dir / "p.c"
        source.write_text(PROGRAM)
        self.hpcmem("cc", "gcc", "-O1", "-g", "-o", "p", source)
        store = self.record("./p")
        self.assertNotIn("p.c.", self.analyze(store).summary())
        later = (self.dir / "p").stat().st_mtime + 60
        for text, note, is_shown in [
            (PROGRAM, "Newer than the build", True),
            ("int w;\n" + PROGRAM, "edited after the build", False),
            (PROGRAM.replace("{\n", "{\n\n"), "edited after the build", False),
        ]:
            source.write_text(text)
            os.utime(source, (later, later))
            result = self.analyze(store)
            self.assertIn(note, result.summary())
            for text in (result.text("experiment.txt"), result.page_data()):
                self.assertEqual("v[1] = 2" in text, is_shown)
            self.assertEqual(any(result.folder.glob("src/**/p.c")), is_shown)
