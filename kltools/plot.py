"""Matplotlib figures. Each takes an optional ``ax`` and returns the Axes that it drew on."""

from collections.abc import Iterable
from itertools import cycle, product
from textwrap import fill
from typing import TYPE_CHECKING, Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.cluster import hierarchy

from kltools.filters import linkage_tree
from kltools.filters.spectral import noise_variance
from kltools.inputs import Array, Table, as_correlation, as_matrix, check_count, listing
from kltools.wishart import marchenko_pastur_density, marchenko_pastur_edges

if TYPE_CHECKING:
    from kltools.plane import Plane
    from kltools.ranking import Ranking

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
# Label, colour and marker of each of the paper's filters.
LOOKS = {
    "keep_eigenvalues": ("keep k eigenvalues", COLOURS[0], "o"),
    "shrink": ("shrinkage by α", COLOURS[1], "s"),
    "rmt": ("RMT", COLOURS[0], "D"),
    "single_linkage": ("SLCA", COLOURS[3], "^"),
    "average_linkage": ("ALCA", COLOURS[2], "v"),
    "frobenius_alpha": ("Frobenius α*", COLOURS[4], "s"),
}
SYMBOLS = {"keep_eigenvalues": "k = ", "shrink": "α = "}
PLANE_AXES = ("stability: mean K between two filtered replicas", "information: mean K(C, F)")


def style() -> None:
    """Set matplotlib's defaults to the book's style. No other call changes a global setting."""
    plt.rc("figure", figsize=(6.4, 4), dpi=120, facecolor="white")
    plt.rc("figure.constrained_layout", use=True)
    plt.rc("axes", prop_cycle=plt.cycler(color=COLOURS), titlesize=10, axisbelow=True)
    plt.rc("axes.spines", top=False, right=False)
    plt.rc("font", size=9.5)
    plt.rc("legend", frameon=False, fontsize=8.5)
    plt.rc("lines", markersize=4.5)
    plt.rc("errorbar", capsize=2)


def heatmap(C: Table, *, limit: float = 1.0, colorbar: bool = True, ax: Axes | None = None) -> Axes:
    """Draw a correlation matrix, red where it is positive and blue where it is negative.

    Parameters
    ----------
    C : array or DataFrame, shape (n, n)
        A symmetric matrix. As many of a frame's labels are shown as fit, evenly spaced.
    limit : float
        The colours run from ``-limit`` to ``limit``.
    colorbar : bool
        Whether to draw the colour scale. Panels side by side need only one.
    ax : Axes, optional
    """
    values, labels = as_matrix(C)
    ax = _axes(ax)
    image = ax.imshow(values, cmap="RdBu_r", vmin=-limit, vmax=limit)
    if labels is None:
        ax.locator_params(integer=True, nbins=5)
    else:
        shown = np.arange(0, len(labels), int(np.ceil(8.5 * len(labels) / _size(ax).min())))
        ax.set_xticks(shown, plain(labels[shown]), rotation=90, fontsize="x-small")
        ax.set_yticks(shown, plain(labels[shown]), fontsize="x-small")
    ax.set(xlabel="variable", ylabel="variable")
    ax.spines[:].set_visible(True)
    if colorbar:
        ax.figure.colorbar(image, cax=ax.inset_axes((1.04, 0, 0.04, 1)), label="correlation")
    return ax


def spectrum(
    C: Table, *, n_obs: int, variance: float | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the eigenvalues of a correlation matrix against the Marchenko-Pastur law.

    Eigenvalues above twice the law's upper edge are counted in the legend, not drawn.

    Parameters
    ----------
    C : array or DataFrame, shape (n, n)
    n_obs : int
        The number of records behind `C`.
    variance : float, optional
        The variance of the noise. By default, as in the RMT filter, it is the share that the
        largest eigenvalue leaves. Pass 1 for data with no market mode.
    ax : Axes, optional
    """
    s, ax = Spectrum.of(C, n_obs, variance), _axes(ax)
    ax.stairs(s.heights, s.bins, fill=True, color=COLOURS[5], alpha=0.7, label=s.label)
    ax.plot(s.drawn, np.zeros_like(s.drawn), "|", color=COLOURS[0], ms=12)
    ax.plot(s.x, s.density, color="black", label="Marchenko-Pastur")
    ax.axvline(s.x[-1], ymax=0.4, color="black", ls=":", label=f"upper edge, {s.x[-1]:.2f}")
    ax.set(xlabel="eigenvalue", ylabel="density", xlim=(0, s.right), ylim=(0, 1.4 * s.top))
    ax.legend(loc="upper right", handlelength=1.2)
    return ax


def dendrogram(C: Table, *, method: str = "average", ax: Axes | None = None) -> Axes:
    """Draw the tree of a linkage filter. Branches join at the correlation that it assigns.

    Parameters
    ----------
    C : array or DataFrame, shape (n, n)
        A correlation matrix. Leaves are labelled if the figure is wide enough.
    method : {"average", "single"}
    ax : Axes, optional
    """
    values, labels = as_correlation(C)
    n = len(values)
    ax = _axes(ax)
    tree = hierarchy.dendrogram(linkage_tree(values, method=method), no_plot=True)
    ax.plot(np.transpose(tree["icoord"]), 1 - np.transpose(tree["dcoord"]), c=COLOURS[0], lw=1)
    leaves = tree["leaves"] if labels is None else labels[tree["leaves"]]
    ax.set_xticks([])
    size, turn = min(9, _size(ax)[0] / n), 90 * (labels is not None or n > 20)
    if size >= 4:
        ax.set_xticks(10 * np.arange(n) + 5, plain(leaves), rotation=turn, size=size)
    ax.set(xlabel="variable", ylabel="correlation", xlim=(0, 10 * n), ylim=(1, min(ax.get_ylim())))
    return ax


def plane(plane: "Plane", *, ax: Axes | None = None) -> Axes:
    """Draw the stability-information plane, with bars of one standard error.

    A filter with several parameters is a curve. The frame holds part of every filter, but the
    far end of a curve may run off it: call ``ax.autoscale()`` to see everything.

    Parameters
    ----------
    plane : Plane
        The result of `kltools.stability_information`.
    ax : Axes, optional
    """
    ax = _axes(ax)
    frame, handles = plane_frame(plane), []
    for name, label, colour, marker, rows in plane_series(plane):
        x, y = rows["stability"], rows["information"]
        errors: Any = dict(xerr=rows["stability_error"], yerr=rows["information_error"])
        ax.errorbar(x, y, **errors, fmt="none", ecolor=colour, elinewidth=0.7, capsize=0)
        look: Any = dict(ms=7.5, ls="", mec="black", mew=0.7, zorder=4)
        if len(rows) > 1:
            look = dict(ms=2.5, ls="--" if name == "shrink" else "-", lw=1)
        handles += ax.plot(x, y, color=colour, marker=marker, label=plain([label])[0], **look)
    for point, label, marker in plane_marks(plane):
        look = dict(color="black", mfc="black" if marker == "*" else "none", ms=10, zorder=3)
        handles += ax.plot(*point, marker, label=label, **look)
    ax.set(xlabel=PLANE_AXES[0], xlim=(-0.03 * frame[0], frame[0]))
    ax.set(ylabel=PLANE_AXES[1], ylim=(-0.03 * frame[1], frame[1]))
    ax.legend(handles=handles, loc="upper right")
    _label_curves(ax, plane, _size(ax) / frame)
    _footnote(ax, missing_rows(plane.table, "information"))
    return ax


def ranking(ranking: "Ranking", *, ax: Axes | None = None) -> Axes:
    """Draw a ranking, best at the top. Filled markers are the best and those tied with it.

    Ties are judged on paired differences, so two absolute losses whose bars overlap can still
    differ beyond noise.

    Parameters
    ----------
    ranking : Ranking
        The result of `kltools.compare`.
    ax : Axes, optional
    """
    ax = _axes(ax)
    table = ranking.table[np.isfinite(ranking.table["loss"])].reset_index(drop=True)
    column = "loss" if ranking.absolute else "excess"
    tied = table["tied"].astype(bool) | (table.index == 0)
    for rows, label, face in [
        (table[tied], "best, or tied with it", COLOURS[0]),
        (table[~tied], "worse beyond noise", "white"),
    ]:
        if len(rows):
            look: Any = dict(fmt="o", color=COLOURS[0], mfc=face, ms=6, label=label)
            ax.errorbar(rows[column], rows.index, xerr=rows[f"{column}_error"], **look)
    names = [
        f"{name}" if pd.isna(parameter) else f"{name} ({SYMBOLS.get(name, '')}{parameter:.3g})"
        for name, parameter in zip(table["filter"], table["parameter"], strict=True)
    ]
    ax.set_yticks(table.index, plain(names))
    ax.set_ylim(len(table) - 0.4, -0.6)
    if table[column].max() > 20 * (middle := abs(table[column].median())) > 0:
        ax.set_xscale("symlog", linthresh=10 ** np.ceil(np.log10(middle)))
    absolute, relative = "absolute loss: estimate of K(truth, F)", "relative loss: excess over best"
    ax.set_xlabel(f"{absolute if ranking.absolute else relative}, ± 1 standard error")
    ax.grid(axis="y", color="0.92")
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)
    _footnote(ax, missing_rows(ranking.table, "loss"))
    return ax


class Spectrum(NamedTuple):
    """A histogram of eigenvalues and the law of pure noise, ready to be drawn."""

    drawn: Array
    label: str
    bins: Array
    heights: Array
    x: Array
    density: Array
    right: float
    top: float

    @classmethod
    def of(cls, C: Table, n_obs: int, variance: float | None) -> "Spectrum":
        check_count("n_obs", n_obs, 2)
        eigenvalues = np.linalg.eigvalsh(as_correlation(C)[0]).astype(float)
        n = len(eigenvalues)
        variance = noise_variance(eigenvalues[-1], n, variance)
        low, high = marchenko_pastur_edges(n_obs / n, variance=variance)
        # With n > T some eigenvalues are zero, and the law's density leaves them out too.
        zero, far = eigenvalues < 1e-8, eigenvalues > 2 * high
        drawn, label = eigenvalues[~zero & ~far], "eigenvalues"
        if far.any():
            label += f"\n{far.sum()} more, up to {eigenvalues[-1]:.1f}"
        if zero.any():
            label += f"\n{zero.sum()} more at zero"
        width = (high - low) / np.ceil(1.2 * np.sqrt(n))
        bins = np.arange(low % width - width, 2 * high + width, width)
        heights = np.histogram(drawn, bins)[0] / (n * width)
        x = low + (high - low) * np.sin(np.linspace(0, np.pi / 2, 200)) ** 2  # dense at the edges
        density = marchenko_pastur_density(x, n_obs / n, variance=variance)
        top = max(heights.max(), density[x > low + width / 4].max())
        return cls(
            drawn, label, bins, heights, x, density, 1.1 * drawn.max(initial=high), 1.05 * top
        )


def plane_marks(plane: "Plane") -> list[tuple[Any, str, str]]:
    """Return the position, label and marker of the two reference points."""
    return [
        (plane.optimal_point, "the paper's optimal point", "*"),
        (plane.truth_point, "where the truth lies", "o"),
    ]


def plane_series(plane: "Plane") -> Iterable[tuple[str, str, str, str, pd.DataFrame]]:
    """Yield the name, label, colour, marker and rows of each filter that can be drawn."""
    spare = zip(cycle(["#555555", COLOURS[5], "#882255"]), cycle("PXph<"))
    for name, rows in plane.table.groupby("filter", sort=False):
        name = str(name)
        label, colour, marker = LOOKS.get(name) or (name, *next(spare))
        if rows["information"].notna().any():
            yield name, label, colour, marker, rows.sort_values("parameter")


def plane_frame(plane: "Plane") -> Any:
    """Return the largest stability and information worth showing."""
    table = plane.table
    marks = [plane.optimal_point[1], plane.truth_point[1]]
    top = np.nanmax([*marks, *table["information"]])
    needed = np.nanmax([*marks, *table.groupby("filter")["information"].min()])
    right = np.nanmax([1e-3, *(table["stability"] + table["stability_error"].fillna(0))])
    return np.array([1.06 * right, min(1.08 * top, 2 * needed)])


def missing_rows(table: pd.DataFrame, column: str) -> str:
    """Say which rows have no figures to draw."""
    missing = table.loc[~np.isfinite(table[column]), "filter"]
    if missing.empty:
        return ""
    return (
        f"Not drawn: {len(missing)} row(s) of {listing(missing.unique())}. See the table's notes."
    )


def _label_curves(ax: Axes, plane: "Plane", scale: Array) -> None:
    """Label a few points of each curve where there is room, starting beside the lone markers."""
    series = list(plane_series(plane))
    paths = [rows[["stability", "information"]].to_numpy(float) * scale for *_, rows in series]
    lone = np.vstack([plane.truth_point * scale, *(path for path in paths if len(path) == 1)])
    taken = np.vstack([lone, *(np.linspace(p[:-1], p[1:], 8).reshape(-1, 2) for p in paths)])
    for (name, _, colour, _, rows), path in zip(series, paths, strict=True):
        done: list[Array] = []
        nearest = np.linalg.norm(path[:, None] - lone, axis=2).min(axis=1)
        gaps = [(-6, -6), (6, 6)] if name == "shrink" else [(6, 6), (15, 3)]
        for i, gap in product(np.argsort(nearest), gaps):
            if np.isnan(rows["parameter"].iloc[i] + nearest[i]) or len(path) == 1:
                continue
            text = f"{SYMBOLS.get(name, '')}{rows['parameter'].iloc[i]:.3g}"
            half = np.array([2.4 * len(text), 4])  # half the size of the text, in points
            centre = path[i] + gap + np.sign(gap) * half
            inside = (centre > half).all() and (centre + half < _size(ax)).all()
            crowded = (np.abs(taken - centre) < half + 3).all(axis=1).any()
            if inside and not crowded and all(np.hypot(*(path[i] - p)) > 42 for p in done):
                done.append(path[i])
                taken = np.vstack([taken, centre - half, centre, centre + half])
                corner = np.less(gap, 0).astype(float)
                line = dict(arrowstyle="-", lw=0.5, color=colour, shrinkA=0, relpos=corner)
                look: Any = dict(c=colour, size=8, ha="center", va="center", arrowprops=line)
                ax.annotate(
                    text, path[i] / scale, centre - path[i], "data", "offset points", **look
                )


def _size(ax: Axes) -> Array:
    """The width and height of the axes, in points."""
    return np.array(ax.bbox.size) * 72 / ax.figure.dpi


def _axes(ax: Axes | None) -> Axes:
    return plt.subplots(layout="constrained")[1] if ax is None else ax


def plain(labels: Iterable[object]) -> list[str]:
    """Keep matplotlib from reading dollar signs as mathematics."""
    return [str(label).replace("$", r"\$") for label in labels]


def _footnote(ax: Axes, text: str) -> None:
    if text:
        below: Any = dict(xycoords=("axes fraction", ax.xaxis.label), textcoords="offset points")
        ax.annotate(fill(plain([text])[0], 70), (0, 0), (0, -4), va="top", size=8, **below)
