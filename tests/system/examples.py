"""A result of each kind, for the tests of the formats."""
import os

from harness import PROGRAMS, ROOT, Case

ALL_FORMATS = ["-f", "xml,csv,txt,html,v4,callgrind,folded"]
HOSTILE = "=</script><!--\"a\",'b'&\x01\xe9"


class WithExamples(Case):
    def trace_result(self):
        source = ROOT / "jobs/examples/counters.c"
        self.hpcmem("cc", "cc", "-O2", "-g", "-pthread", source, "-o", "counters")
        return self.analyze("-a", "all", *ALL_FORMATS, self.record("./counters"))

    def gcov_result(self):
        (self.dir / "sets").mkdir()
        self.run_tool("gcc", "-g", "--coverage", PROGRAMS / "calls.c", "-o", "sets/calls")
        for rank in range(3):
            prefix = {"GCOV_PREFIX": f"sets/rank{rank}", "GCOV_PREFIX_STRIP": "99"}
            self.run_tool("sets/calls", rank + 1, env={**os.environ, **prefix})
        return self.analyze(*ALL_FORMATS, "sets")

    def gc_result(self):
        logs = [
            *(ROOT / "tests/data/gc").glob("g1*live*"),
            *(ROOT / "tests/data/gc").glob("zgc17*"),
        ]
        return self.analyze(*ALL_FORMATS, *sorted(logs))

    def hostile_result(self):
        """Its function, file and source line hold markup, a control character and bad UTF-8."""
        name = HOSTILE.encode("latin-1")
        path = os.fsencode(self.dir) + b"/" + name.replace(b"/", b"") + b".c"
        with open(path, "wb") as source:
            source.write(b"loop(); /* " + name + b" \0 */\n")
        quoted = [b'"' + text.replace(b'"', b'""') + b'"' for text in (path, name)]
        (self.dir / "costs.csv").write_bytes(b"file,function,line,cost\n%s,%s,1,7\n" % (*quoted,))
        return self.analyze(*ALL_FORMATS, "--title", "</title>" + HOSTILE[:-1], "costs.csv")
