"""A Slurm cluster of one node, in a folder and on the loopback interface."""
import getpass
import os
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={folder}/munge.socket
SlurmUser={user}
SlurmdUser={user}
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
TmpFS={folder}
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=1024
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,requeue_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=1
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=16384
PartitionName=all Nodes=localhost Default=YES State=UP
"""


def wait_for(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.1)


def free_ports(count):
    with ExitStack() as stack:
        listeners = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [listener.getsockname()[1] for listener in listeners]


class Cluster(ExitStack):
    def start(self, folder):
        self.folder = folder
        for name in ("state", "spool"):
            (folder / name).mkdir()
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        settings = CONFIGURATION.format(folder=folder, ports=free_ports(2), user=getpass.getuser())
        (folder / "slurm.conf").write_text(settings)
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("SLURM", "SBATCH"))
        }
        self.environment["SLURM_CONF"] = str(folder / "slurm.conf")
        self.environment["PATH"] += ":/usr/sbin"

        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        self.run_daemon(
            "munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files
        )
        wait_for((folder / "munge.socket").exists, "munged did not start")
        self.run_daemon("slurmctld", "-D")
        self.run_daemon("slurmd", "-D", "-N", "localhost")
        wait_for(lambda: self.ask("sinfo", "-ho", "%T") == "idle", "the node did not come up")
        self.callback(self.wait_for_steps)
        self.callback(self.ask, "scancel", "--partition=all")

    def run_daemon(self, *command):
        log = self.enter_context((self.folder / f"{command[0]}.log").open("w"))
        daemon = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)
        self.callback(self.enter_context(daemon).terminate)

    def ask(self, *command):
        return subprocess.run(
            command, env=self.environment, capture_output=True, text=True
        ).stdout.strip()

    def wait_for_steps(self):
        """A failed step's daemon outlives its job, and would block the job's next attempt."""
        spool = self.folder / "spool"
        wait_for(lambda: not any(map(Path.is_socket, spool.iterdir())), "a step did not end")

    def state(self, job):
        return self.ask("squeue", "--states=all", "-hj", job, "-o", "%T")

    def outcome(self, job):
        wait_for(
            lambda: self.state(job) in ("COMPLETED", "FAILED", "CANCELLED"),
            f"job {job} did not end",
        )
        return self.state(job)
