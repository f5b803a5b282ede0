"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest
from support import need_opengl

from sketchbook import testing

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, code in enumerate(
            re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)
        )
    ]


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples(code):
    if "sb.Sketch" not in code and "sb.Effect" not in code and "run_sketch" not in code:
        exec(code, {})  # these make their own assertions
        return
    Path("example.py").write_text(code)
    first, *_, last = testing.frames("example.py", 12, size=(320, 180))
    assert "sb.Input" in code or (first != last).any()


@pytest.mark.parametrize("code", [each for each in blocks("glsl") if "void" in each.values[0]])
def test_glsl_examples(code):
    need_opengl()
    Path("example.frag").write_text(code)
    assert testing.frame("example.frag", 2, size=(160, 90)).std() > 3


@pytest.mark.parametrize("text", blocks("toml"))
def test_toml_examples(text):
    Path("example.toml").write_text(text)
    sketch, preset = ("example.toml", "") if "[[scene]]" in text else ("wave", "example.toml")
    assert testing.frame(sketch, 2, size=(160, 90), preset=preset).std() > 3


@pytest.mark.parametrize(
    "path", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.stem
)
def test_longer_examples(path):
    first, *_, last = testing.frames(path, 20, size=(160, 90))
    assert last.std() > 3 and (first != last).any()
    assert len(path.read_text().splitlines()) < 60


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for target, heading in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert heading in [title.lower().replace(" ", "-") for title in titles]
