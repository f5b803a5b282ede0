"""Real MIDI and sound ports with no hardware: `from jack import jack_server`."""

import os
import subprocess
import uuid

import pytest
from support import need, need_module


class JackServer:
    """A dummy JACK server with a name of its own, and the programs started on it."""

    def __init__(self, rate=48_000):
        need("jackd", "jack_wait")
        need_module("mido", "rtmidi", "sounddevice")
        name = f"sketchbook-{uuid.uuid4().hex[:8]}"
        self.variables = {
            "JACK_DEFAULT_SERVER": name,
            "JACK_NO_START_SERVER": "1",
            "JACK_NO_AUDIO_RESERVATION": "1",
            "MIDO_BACKEND": "mido.backends.rtmidi/UNIX_JACK",
        }
        self.env = os.environ | self.variables
        self._started = []
        # In synchronous mode the server waits for a slow client, so a busy machine loses nothing.
        self.process = self.start(
            "jackd", "-n", name, "-r", "-S", "-d", "dummy", "-r", str(rate), "-p", "512"
        )

    def __enter__(self):
        try:
            self.run("jack_wait", "--wait", "--timeout", "20")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in reversed(self._started):
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def start(self, *command):
        quiet = subprocess.DEVNULL
        self._started.append(subprocess.Popen(command, env=self.env, stdout=quiet, stderr=quiet))
        return self._started[-1]

    def run(self, *command):
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return done.stdout


@pytest.fixture(scope="module")
def jack_server():
    """Clients in this process and its children find the server through the environment.

    PortAudio lists devices once, on import, so use sounddevice only in a child process.
    """
    with JackServer() as server, pytest.MonkeyPatch.context() as patch:
        for name, value in server.variables.items():
            patch.setenv(name, value)
        yield server
