"""A real scheduler and workers: processes of their own, in other folders, on loopback."""

import asyncio
import json
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest
from command import environment, picture
from command import sketchbook as run
from reels import beep, drift, finish, frames, samples, start, wait_for
from support import need_module

import sketchbook
from sketchbook.engine.plan import Plan, Show
from sketchbook.farm.job import PIECE_PIXELS, Job

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
SMALL = "--size", "160x90", "--fps", 10  # so a piece is 20 frames
LOGGED = (
    "if 'LOG' in os.environ:",
    "    with open(os.environ['LOG'], 'a') as log: print(tick.index, file=log)",
)


class Cluster:
    def __init__(self, root):
        self.root, self.processes, self.logs = root, [], []
        self.package = self.copy("same")
        (root / "bare").mkdir()
        (root / "bare/sketchbook.py").write_text("raise ModuleNotFoundError('no sketchbook')")
        file = root / "scheduler.json"
        self.scheduler = self.dask(
            "scheduler", "--port", 0, "--scheduler-file", file, package="bare"
        )
        wait_for(lambda: file.exists() and file.read_text().endswith("}"), self.scheduler)
        self.address = json.loads(file.read_text())["address"]

    def copy(self, name):
        source, junk = Path(sketchbook.__file__).parent, shutil.ignore_patterns("*.nb?")
        shutil.copytree(source, self.root / name / "sketchbook", ignore=junk)
        return self.root / name

    def dask(self, *words, package="same", **env):
        (home := self.root / f"home{len(self.processes)}").mkdir()
        (home / "wave.py").write_text("raise SystemExit('this is not the standard module')")
        local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        env |= {"SKETCHBOOK_DATA": home / "data", "PYTHONPATH": self.root / package}
        env |= {"LOG": home / "ticks", "TMPDIR": home}
        with (home / "said").open("w") as said:
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *map(str, words), *local],
                cwd=home, env=environment(**env), stdout=said, stderr=said,
            )  # fmt: skip
        process.home = home
        self.processes.append(process)
        return process

    def worker(self, threads=1, **more):
        worker = self.dask("worker", self.address, "--no-nanny", "--nthreads", threads, **more)
        wait_for(lambda: "Registered to" in (worker.home / "said").read_text(), worker)
        return worker

    def start(self, *words):
        return start(*words, "--cluster", self.address, PYTHONPATH=self.package)

    def run(self, *words, fails=False):
        process = self.start(*words)
        said = finish(process)
        assert bool(process.returncode) == fails, said
        return said

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()


def cluster(tmp_path_factory):
    need_module("distributed")
    return closing(Cluster(tmp_path_factory.mktemp("cluster")))


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    with cluster(tmp_path_factory) as made:
        made.workers = [made.worker(), made.worker(threads=3)]
        yield made


def ticks(worker):
    """Those that it has played since the last look."""
    (log := worker.home / "ticks").touch()
    played = [int(line) for line in log.read_text().split()]
    log.unlink()
    return played


def test_a_show_with_sound_and_late_files_equals_one_machines(farm):
    late = "if tick.index == 15: self.xy += float(self.world.file('late.txt').read_text())"
    drift("second.py", late, "if tick.index == 25: import helper; self.xy *= helper.SCALE")
    Path("late.txt").write_text("0.2")
    Path("helper.py").write_text("SCALE = 0.5")
    scenes = (drift("first.py", *LOGGED), 4), ("second.py", 100)
    Path("show.toml").write_text(
        "".join(f"[[scene]]\nseconds={s}\n[[scene.layer]]\nsketch='{name}'\n" for name, s in scenes)
    )
    words = "render", "show.toml", *SMALL, "--start", 0.7, "--audio", beep(3, 16)
    run(*words, "-o", "here.mkv")
    farm.run(*words, "-o", "there.mkv", "--stats", "stats.json")
    assert len(frames("there.mkv")) == json.loads(Path("stats.json").read_text())["frames"] == 153
    assert np.array_equal(frames("there.mkv"), frames("here.mkv"))
    assert np.array_equal(samples("there.mkv"), samples("here.mkv"))
    assert not Path("there.mkv.pieces").exists()
    for worker in farm.workers:
        played = ticks(worker)
        assert played.count(0) <= 3, "it started again for more than late files and a free run"
        wait_for(lambda: not list(worker.home.glob("sketchbook-farm-*")), worker)  # noqa: B023


def test_a_take_becomes_a_folder_with_a_quick_run_up(farm):
    from sketchbook import events as ev
    from sketchbook.discovery.catalog import Catalog
    from sketchbook.engine.plan import ShowRequest
    from sketchbook.storage.compose import compose
    from sketchbook.storage.library import StoredLibrary
    from sketchbook.storage.take import Header, TakeWriter

    (store := Path("store")).mkdir()
    library = StoredLibrary(Catalog(()), store, store)
    plan = Plan(compose(ShowRequest([drift()], {"trail": "4"}), library), (160, 90), (10, 1))
    library.path(drift("drift.py", "self.xy[:, 0] += 0.02"), 1, "")
    Path("drift.py").unlink()
    header = Header("sketchbook-take", 1, plan, "cpu", "")
    with closing(TakeWriter(Path("a.take"), header, print, library=library, embed=True)) as take:
        for key, blob in library.blobs.items():
            take.note_file(key, blob)
        events = {50: [ev.Set("drift", "speed", 1.0)], 170: [ev.Reload("drift.py", 1)]}
        for index in range(200):
            take.note_tick(index, events.get(index, []))
    words = "replay", "a.take", "--start", 13, "--quick", "--trust"
    run(*words, "-o", "here.mkv")
    farm.run(*words, "-o", "there/")
    files = sorted(Path("there").iterdir())
    assert [file.name for file in files] == [f"frame-{n:06d}.png" for n in range(70)]
    assert np.array_equal([picture(file) for file in files], frames("here.mkv"))


def test_a_contact_sheet_is_split_by_seed(farm):
    words = "render", drift(), *SMALL, "--seeds", "3..7"
    run(*words, "-o", "here.png")
    farm.run(*words, "-o", "there.png")
    assert np.array_equal(picture("there.png"), picture("here.png"))


def test_a_job_resumes_unless_a_file_has_changed(farm):
    gate = Path("gate").absolute()
    late = "if tick.index == 5: self.xy += float(self.world.file('late.txt').read_text())"
    closed = f"'LOG' in os.environ and not os.path.exists({str(gate)!r})"
    hold = f"while tick.index == 70 and {closed}: time.sleep(0.02)"
    fail = f"if tick.index == 90 and 'LOG' in os.environ and open({str(gate)!r}).read(): 1 / 0"
    words = "render", drift("drift.py", late, hold, fail), *SMALL, "--frames", 100
    Path("late.txt").write_text("0.1")
    job = farm.start(*words, "-o", "a.mov")
    wait_for(lambda: any(Path("a.mov.pieces").glob("*/*.mov")), job)
    job.send_signal(signal.SIGINT)
    assert "The same command resumes" in finish(job)
    assert job.returncode and not Path("a.mov").exists()

    gate.write_text("fail")
    Path("late.txt").write_text("0.4")
    said = farm.run(*words, "-o", "a.mov", fails=True)
    assert "Resuming" not in said
    assert "drift.py:24: ZeroDivisionError" in said

    gate.write_text("")
    assert "Resuming" in farm.run(*words, "-o", "a.mov")
    run(*words, "-o", "here.mov")
    assert np.array_equal(frames("a.mov"), frames("here.mov"))
    assert not Path("a.mov.pieces").exists()


def test_faults_of_the_cluster(tmp_path_factory):
    words = (
        "render",
        drift("drift.py", "if tick.index == 30 and 'DOOMED' in os.environ: os._exit(9)"),
        *SMALL,
    )
    with cluster(tmp_path_factory) as farm, socket.socket() as nobody:
        nobody.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{nobody.getsockname()[1]}"
        unreachable = start(*words, "-o", "b.mkv", "--cluster", address)
        assert "has no workers" in farm.run(*words, "-o", "a.mkv", fails=True)
        assert finish(unreachable).startswith(f"Cannot reach a Dask scheduler at {address}")

        with (farm.copy("other") / "sketchbook/errors.py").open("a") as file:
            file.write("# changed\n")
        for package, cause in (("bare", "cannot load sketchbook"), ("other", "another version")):
            worker = farm.worker(package=package)
            assert cause in farm.run(*words, "-o", "a.mkv", fails=True)
            worker.kill()
        assert not list(Path().glob("*.mkv*"))

        doomed = farm.worker(DOOMED="1")
        job = farm.start(*words, "-o", "a.mkv")
        wait_for(lambda: doomed.poll() == 9, job)
        farm.worker()
        assert "Its piece will be done again" in finish(job)
        run(*words, "-o", "here.mkv")
        assert np.array_equal(frames("a.mkv"), frames("here.mkv"))

        (frozen := farm.worker()).send_signal(signal.SIGSTOP)
        assert "is paused: it does not answer" in farm.run(*words, "-o", "paused.mkv")
        assert np.array_equal(frames("paused.mkv"), frames("here.mkv"))
        frozen.kill()

        job = farm.start(*words, "--seconds", 9999, "-o", "c.mkv")
        wait_for(lambda: any(Path("c.mkv.pieces").glob("*/*.mkv")), job)
        farm.scheduler.kill()
        assert "Lost the connection to the scheduler" in finish(job)


def test_a_local_cluster_stays_on_loopback_and_leaves_nothing():
    need_module("distributed")
    hold = "while tick.index == 25 and not os.path.exists('gate'): time.sleep(0.02)"
    Path("random.py").write_text("raise SystemExit('this is not the standard module')")
    job = start(
        "render",
        drift("wave.py", hold),
        *SMALL,
        "-o",
        "a.mp4",
        "--cluster",
        "local",
        "--threads",
        2,
    )
    wait_for(lambda: any(Path("a.mp4.pieces").glob("*/*.mp4")), job)
    family = [parent := psutil.Process(job.pid), *parent.children(recursive=True)]
    assert {link.laddr.ip for process in family for link in process.net_connections()} == {
        "127.0.0.1"
    }
    from distributed.comm import connect

    for port in {c.laddr.port for c in parent.net_connections() if c.status == psutil.CONN_LISTEN}:
        with pytest.raises(OSError):  # as another user would try, without the keys
            asyncio.run(asyncio.wait_for(connect(f"tcp://127.0.0.1:{port}", timeout=0.5), 2))
    Path("gate").touch()
    assert finish(job).endswith("Wrote a.mp4\n")
    assert len(frames("a.mp4")) == 100
    assert {path.name for path in Path().iterdir()} == {
        "a.mp4",
        "data",
        "gate",
        "random.py",
        "wave.py",
    }


def test_what_cannot_be_farmed_is_refused():
    Path("lacking").mkdir()
    Path("lacking/dask.py").write_text("raise ModuleNotFoundError")
    for out, cause in (("a.gif", "cannot make 'a.gif' in pieces"), ("a.mov", "farm extra")):
        words = "render", drift(), *SMALL, "--cluster", "local", "-o", out
        assert cause in run(*words, fails=True, PYTHONPATH="lacking").stderr
    assert not list(Path().glob("a.*"))


def test_an_hour_of_4k_comes_in_small_pieces():
    job = Job(Plan(Show("", [])), (3840, 2160), 0, False, False, "cpu", 0, 216_001, ".mov")
    assert sum(map(job.length, job.pieces)) == 216_001
    assert max(map(job.length, job.pieces)) * 3840 * 2160 <= PIECE_PIXELS
