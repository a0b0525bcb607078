"""Imports run one way."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = [
    "inputs linalg packed threads parallel dates gaps screening",
    "divergence wishart estimators scatter folds",
    "filters models",
    "entries resampling tally plane tails heldout blend ranking",
    "reading yahoo datasets plot explore sklearn",
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names.split()}


def imported_on_loading(path):
    """A result's `.plot()` imports the plots only when it is called, so it does not count."""
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = [f"kltools.{alias.name}" for alias in node.names]
            yield from names if node.module == "kltools" else [node.module]


IMPORTS = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): {
        name for name in imported_on_loading(path) if name.startswith("kltools")
    }
    for path in (ROOT / "kltools").rglob("*.py")
    if path != ROOT / "kltools" / "__init__.py"
}


def test_no_module_imports_from_a_higher_layer():
    assert {module.split(".")[1] for module in IMPORTS} == set(LEVELS)
    for module, names in IMPORTS.items():
        for name in names:
            assert LEVELS[name.split(".")[1]] <= LEVELS[module.split(".")[1]], (module, name)


def test_imports_form_no_cycle():
    assert set(TopologicalSorter(IMPORTS).static_order()) == set(IMPORTS)
