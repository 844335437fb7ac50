"""Makes stores of very many segments, in which threads take short turns."""
import shutil

import h5py

import traces

PID = 100
STAY = 300  # turns of a thread before it moves to the next core


def turn_records(turn, tid):
    """A few references, whose reuse distances depend on the order of a thread's turns."""
    lines = [turn * turn % 509, turn // 7 % 31]
    references = [("I", 0x400000, 4), *[("L", (tid << 20) + 64 * line, 8) for line in lines]]
    return [(traces.MARKER, traces.TIMESTAMP, 1000 + turn), *traces.to_records(references)]


def write_cores(folder, turns, threads, cores):
    """A core-sharded trace. Each turn is a segment, and each thread visits every core."""
    for core in range(cores):
        records = traces.header(PID, PID, file_type=traces.ORDINARY | traces.CORE_SHARDED)[:3]
        for turn in range(turns):
            tid = PID + turn % threads
            if turn // threads // STAY % cores == core:
                records += [(traces.THREAD, 4, tid), (traces.PROCESS, 4, PID)]
                records += turn_records(turn, tid)
        traces.write_records(folder, f"core.{core}", records + [(traces.FOOTER, 0, 0)])
    return folder


def write_threads(folder, turns, threads):
    """The same references with one file, and so one segment, for each thread."""
    for thread in range(threads):
        tid = PID + thread
        records = traces.header(PID, tid)
        for turn in range(thread, turns, threads):
            records += turn_records(turn, tid)
        traces.write_records(folder, f"app.{tid}.0001", records + traces.footer(tid))
    return folder


def repeat_store(store, folder, copies):
    """Runs the store's only part again and again, which is much quicker than importing as much."""
    [original] = store.glob("part-*.h5")
    folder.mkdir()
    for copy in range(copies):
        with h5py.File(shutil.copy(original, folder / f"part-{copy:06}.h5"), "r+") as part:
            part.attrs.modify("part", copy)
            part.attrs.modify("parts", copies)
            segments = part["segments"][:]
            segments["order_time"] += copy * len(segments)
            part["segments"][:] = segments
    return folder
