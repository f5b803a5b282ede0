import keyword
import logging
import re
import shutil
from pathlib import Path
from string import Template
from typing import Annotated

from typer import Argument, Option

from sketchbook.errors import SketchbookError, unknown

log = logging.getLogger(__name__)
TEMPLATES = Path(__file__).parent.parent / "templates"
KINDS = ("particles", "waves", "shader", "effect", "py5", "glsl")


def new(
    name: Annotated[str, Argument(metavar="NAME")],
    template: Annotated[str, Option(metavar="|".join(KINDS), show_default=False)] = "",
    start_from: Annotated[
        str,
        Option(
            "--from", metavar="SKETCH", help="Copy this one, and its presets.", show_default=False
        ),
    ] = "",
    package: Annotated[
        bool, Option("--package", help="Make an installable pack, with a test.")
    ] = False,
) -> None:
    """Write a new sketch to plugins/."""
    from sketchbook.discovery.catalog import Catalog, is_effect
    from sketchbook.discovery.kinds import SKETCH_ENDINGS, is_glsl
    from sketchbook.discovery.plugins import Plugins

    template = template or ("glsl" if is_glsl(Path(name)) and not start_from else "")
    name = name.rpartition(".")[0] if name.lower().endswith(SKETCH_ENDINGS) else name
    if (
        not re.fullmatch(r"[^\W\d_][\w-]{0,60}", name)
        or keyword.iskeyword(name)
        or (package and not name.isascii())
    ):
        raise SketchbookError(
            f"{name[:70]!r} cannot name a sketch. Start with a letter; then use letters, digits, - and _."
        )
    if template and start_from:
        raise SketchbookError("Give --template or --from, not both.")
    if template and template not in KINDS:
        raise unknown("template", template, KINDS)
    catalog = Catalog(Plugins().sketches)
    for path in catalog.paths():
        if path.stem == name:
            raise SketchbookError(
                f"There is already a sketch called {name!r}: {path}. Choose another name."
            )
    source = (
        catalog.find(start_from)
        if start_from
        else next(TEMPLATES.glob(f"{template or KINDS[0]}.*"))
    )
    module = f"sketchbook_{name.replace('-', '_').lower()}"
    root = Path(name) if package else Path()
    folder = root / module if package else Path("plugins")
    try:
        if package:
            root.mkdir()
            for part, target in (
                ("pyproject.toml", root),
                ("__init__.py", folder),
                ("test_sketch.py", root / "tests"),
            ):
                target.mkdir(exist_ok=True)
                text = Template((TEMPLATES / "pack" / f"{part}.in").read_text("utf-8"))
                (target / part).write_text(text.substitute(name=name, module=module), "utf-8")
        folder.mkdir(exist_ok=True)
        with (sketch := folder / f"{name}{source.suffix}").open("xb") as file:
            file.write(source.read_bytes())
        if (vertices := source.with_suffix(".vs")).is_file() and is_glsl(source):
            with (folder / f"{name}.vs").open("xb") as file:
                file.write(vertices.read_bytes())
        for preset in (source.parent / "presets" / source.stem).glob("*.toml"):
            copy = folder / "presets" / name / preset.name
            copy.parent.mkdir(parents=True, exist_ok=True)
            if not copy.exists():
                shutil.copyfile(preset, copy)
    except OSError as error:
        raise SketchbookError(f"Cannot write {error.filename}: {error.strerror}.") from None
    install = f"pip install -e ./{name}, then " if package else ""
    playing = f"wave --fx {name}" if is_effect(sketch) else name
    log.info("Wrote %s. Next: %ssketchbook run %s", sketch, install, playing)
