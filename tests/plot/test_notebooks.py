"""Run each notebook as Jupyter would, with the asserts of its answers."""

import ast
from pathlib import Path

import jupytext
import pytest
from matplotlib.figure import Figure

from examples import gallery

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted([*ROOT.glob("examples/course/*.py"), *ROOT.glob("examples/studies/*.py")])


def shown_figures(path):
    """The figures that a reader sees: those that are the last expression of a cell."""
    names, figures = {"__name__": "__main__"}, []
    for cell in jupytext.read(path, fmt="py:percent").cells:
        if cell.cell_type != "code":
            continue
        body = ast.parse(cell.source).body
        last = (
            body.pop().value if isinstance(body[-1], ast.Expr) else ast.parse("None", mode="eval").body
        )
        exec(compile(ast.Module(body, []), path.name, "exec"), names)
        figures.append(eval(compile(ast.Expression(last), path.name, "eval"), names))
    return [figure for figure in figures if isinstance(figure, Figure)]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_pictures(path):
    figures = shown_figures(path)
    assert len(figures) >= 2
    for figure in figures:
        figure.draw_without_rendering()
    assert path.name in (ROOT / "docs/course.md").read_text(encoding="utf-8")


def test_the_gallery_draws_every_image_of_the_manual(tmp_path):
    gallery.main(tmp_path)
    drawn = {path.name: path.stat().st_size for path in tmp_path.iterdir()}
    assert drawn.keys() == {path.name for path in ROOT.glob("docs/images/*.png")}
    assert all(5_000 < size < 120_000 for size in drawn.values())
