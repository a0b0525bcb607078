"""The conventions that nbval cannot see. It would pass a notebook with no outputs, for one."""

import re
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest
import yaml

import kltools

ROOT = Path(__file__).parents[1]
TOC = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
NOTEBOOKS = sorted(f"book/{path.stem}" for path in ROOT.glob("book/*.ipynb"))
CHAPTERS = [c["file"] for part in TOC["parts"] if part.get("numbered") for c in part["chapters"]]


def cells(page):
    return nbformat.read(ROOT / f"{page}.ipynb", as_version=4).cells


def code_cells(page):
    return [cell for cell in cells(page) if cell.cell_type == "code"]


def test_the_contents_list_every_page():
    listed = [TOC["root"], *(c["file"] for part in TOC["parts"] for c in part["chapters"])]
    assert sorted(listed) == sorted(NOTEBOOKS + [f"book/{p.stem}" for p in ROOT.glob("book/*.md")])


@pytest.mark.parametrize("page", NOTEBOOKS)
def test_every_cell_was_run_in_order_and_is_compared(page):
    code = code_cells(page)
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert any(cell.outputs for cell in code)
    for cell in code:
        assert "execution" not in cell.metadata, "timings make every refresh a change"
        kinds = [output.output_type for output in cell.outputs]
        assert ("stream", "stream") not in pairwise(kinds), "where prints split is chance"
        assert not re.search("nbval|skip-execution", f"{cell.source}{cell.metadata}", re.IGNORECASE)
        assert not any(o.output_type == "error" or o.get("name") == "stderr" for o in cell.outputs)


@pytest.mark.parametrize("page", NOTEBOOKS)
def test_every_figure_has_its_own_caption_and_alt_text(page):
    for cell in code_cells(page):
        shown = [output.data for output in cell.outputs if "data" in output]
        if any("image/png" in data for data in shown):
            options = cell.metadata.get("mystnb", {})
            own_alt = "<img alt=" in shown[0].get("text/html", "")
            assert len(shown) == 1, cell.source
            assert options.get("figure", {}).get("caption"), cell.source
            assert own_alt or options.get("image", {}).get("alt"), cell.source


@pytest.mark.parametrize("page", [page for page in CHAPTERS if page != "book/claims"])
def test_every_chapter_has_exercises_with_executed_solutions(page):
    outline = ""
    for cell in cells(page):
        if "solution" in cell.metadata.get("tags", []):
            outline += "S" if cell.get("outputs") else ""
        else:
            outline += "E" * len(re.findall(r"^\*\*Exercise \d", cell.source, re.MULTILINE))
    assert re.fullmatch("(ES+){2,}", outline), "E is an exercise, S a solution cell with output"


def test_the_api_page_lists_every_public_name():
    page = (ROOT / "book/api.md").read_text(encoding="utf-8")
    listed = re.findall(r"\.\. auto\w+:: kltools\.(\w+)", page)
    assert set(kltools.__all__) <= set(listed)
