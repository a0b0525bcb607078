"""Filters: each takes a noisy correlation matrix, or its data, to a less noisy one."""

from kltools.filters.hierarchical import average_linkage, bahc, linkage_tree, single_linkage
from kltools.filters.nonlinear import nonlinear_shrinkage
from kltools.filters.shrinkage import frobenius_alpha, shrink
from kltools.filters.spectral import keep_eigenvalues, rmt

__all__ = [
    "average_linkage",
    "bahc",
    "frobenius_alpha",
    "keep_eigenvalues",
    "linkage_tree",
    "nonlinear_shrinkage",
    "rmt",
    "shrink",
    "single_linkage",
]
