"""An engine process's entry point."""

from contextlib import suppress

from sketchbook import processes
from sketchbook.runner.serve import Server
from sketchbook.window import java
from sketchbook.window.pen import pen


class _Window:
    """What the engine needs of py5, which only `window` may import."""

    pen = staticmethod(pen)

    @staticmethod
    def load_py5() -> None:
        with suppress(java.NoDisplay):
            java.load_py5()

    @staticmethod
    def warm() -> None:
        from sketchbook.window.scaling import compile_scaler

        compile_scaler()


if __name__ == "__main__":
    link, files, (role,) = processes.join_parent()
    Server(link, files, _Window).serve(role)
