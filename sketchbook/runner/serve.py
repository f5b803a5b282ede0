"""An engine process's main loop: it answers the host's questions until the host is gone."""

import ast
import faulthandler
import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from sketchbook import addresses, processes
from sketchbook.discovery.catalog import Catalog
from sketchbook.discovery.plain import process as py5_processes
from sketchbook.errors import NO_MEMORY, CardFailure, SketchbookError
from sketchbook.runner.messages import Answer, Compose, Folders, Resume, Trial, WarmUp
from sketchbook.runner.shared import ShowMemory, Status
from sketchbook.storage.library import FileNews, StoredLibrary
from sketchbook.terminal import set_up_terminal, silenced

LOOK_SECONDS = 0.05


class Server:
    """It tries edits until it is told to play. From then on it only plays."""

    def __init__(self, link: Any, files: list[int], window: Any) -> None:
        """`window` has what needs py5: `pen`, `load_py5` and `warm`."""
        self._link, (status, self._log, *memory) = link, files
        self._status = Status.within(processes.SharedBuffer(status))
        self._memory = ShowMemory.open(*memory)
        self._window, self._watched = window, threading.get_ident()
        self._behind = ThreadPoolExecutor(1, "trial", _lower_this_thread)
        self._playing: Any = None
        self._told = 0

    def serve(self, role: str) -> NoReturn:
        if role == "idle":  # Not before `join_parent`, or a busy machine could let it outlive us.
            processes.lower_priority(os.getpid(), idle=True)
        set_up_terminal()
        _report_the_end_to(self._log)
        parse_in_turn()
        gc.disable()  # Importing makes no garbage worth the search.
        if role != "playing":
            self._lowly(import_module, "sketchbook.runner.trial")
        import_module("sketchbook.runner.playing")
        gc.freeze()
        gc.enable()
        threading.Thread(target=self._keep_status, name="status", daemon=True).start()
        with suppress(EOFError, OSError):
            while True:
                self._link.send(self._answer(*self._link.recv()))
                if self._playing:
                    self._playing.between_ticks()
        os._exit(0)

    def _answer(self, question: Any, news: FileNews | None) -> Answer:
        from sketchbook.runner.playing import PlayingEngine

        if isinstance(question, WarmUp):
            _start_helpers(question)
            return self._lowly(self._try, question, news)
        if isinstance(question, Trial):  # The performer is waiting, however busy the show is.
            return self._try(question, news)
        if isinstance(question, Compose | Resume):
            self._watch_this_thread()
            self._library = _library(question.folders)
            self._playing = PlayingEngine(
                self._library, self._memory, self._status, self._window.pen
            )
        self._library.learn(news)
        value, error = _attempt(self._library, self._playing.answer, question)
        news = self._library.news(self._told)
        self._told = news.until if news else self._told
        return Answer(value, news, error, dict(addresses.logins))

    def _try(self, question: Trial | WarmUp, news: FileNews | None) -> Answer:
        from sketchbook.runner.trial import Trials

        self._watch_this_thread()
        library = _library(question.folders)
        library.saves_files = False
        library.learn(news)
        known = len(library.log)
        with silenced():
            value, error = _attempt(
                library, Trials(library, self._status, self._window).run, question
            )
        self._behind.submit(_forget_garbage)
        return Answer(value, library.news(known), error, dict(addresses.logins))

    def _lowly(self, work: Callable[..., Any], *args: Any) -> Any:
        """Only Linux can lower one thread, and a lowered process could not be raised to play."""
        return self._behind.submit(work, *args).result() if sys.platform == "linux" else work(*args)

    def _watch_this_thread(self) -> None:
        self._watched, self._status.thread = threading.get_ident(), threading.get_native_id()

    def _keep_status(self) -> None:
        from sketchbook.export.watchdog import is_excused, modules_running

        while True:
            self._status.excused = is_excused(modules_running(self._watched))
            self._status.pulse += 1
            py5_processes.replace_ended()
            time.sleep(LOOK_SECONDS)


def _start_helpers(question: WarmUp) -> None:
    """Not on a lowered thread, whose priority they would keep."""
    from sketchbook.compute.gl.context import renderer

    py5_processes.stock(question.plain_py5)
    if question.opengl:
        with suppress(SketchbookError):
            renderer()


def _library(folders: Folders) -> StoredLibrary:
    return StoredLibrary(Catalog(folders.installed), folders.store, folders.work)


def _attempt(
    library: StoredLibrary, work: Callable[[Any], Any], question: Any
) -> tuple[Any, SketchbookError | None]:
    """The error is of a type that the host can unpickle without loading a sketch's code."""
    try:
        return work(question), None
    except CardFailure as error:
        return None, CardFailure(*error.args)
    except SketchbookError as error:
        return None, SketchbookError(library.explain(str(error)))
    except MemoryError:
        return None, SketchbookError(NO_MEMORY)


def parse_in_turn() -> None:
    """Before Python 3.11.8 and 3.12.2, `ast.parse` can fail if another thread is in it too."""
    parse, turn = ast.parse, threading.RLock()

    def locked(*args: Any, **options: Any) -> Any:
        with turn:
            return parse(*args, **options)

    ast.parse = locked


def _forget_garbage() -> None:
    gc.collect()
    gc.freeze()


def _lower_this_thread() -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            thread = threading.get_native_id()
            os.setpriority(os.PRIO_PROCESS, thread, max(os.getpriority(os.PRIO_PROCESS, thread), 8))


def _report_the_end_to(log: int) -> None:
    """However this process ends, the host can read there where each thread was."""
    faulthandler.enable(log)
    if sys.platform != "win32":
        faulthandler.register(signal.SIGPROF, log, chain=True)
    leave, process = os._exit, os.getpid()

    def leave_with_a_trace(status: int) -> NoReturn:
        if os.getpid() == process:
            os.write(log, b"Fatal Python error: os._exit\n")
            faulthandler.dump_traceback(log)
        leave(status)

    os._exit = leave_with_a_trace
    with suppress(OSError):  # If memory runs out, Linux should end this process, and not the host.
        Path("/proc/self/oom_score_adj").write_text("900")
