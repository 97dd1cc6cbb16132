"""The tree of ``varclus``."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy.cluster.hierarchy import dendrogram

from pycal.plots import style


def plot_tree(ax: Axes | None, linkage: np.ndarray, names: Sequence[str], measure: str) -> Axes:
    """Each variable has a row, and two branches join at their similarity."""
    tree = dendrogram(linkage, no_plot=True)
    ax = style.axes(ax, xlabel=measure)
    # SciPy puts the leaves at 5, 15, 25, ...
    joins = np.stack([1 - np.array(tree["dcoord"]), (np.array(tree["icoord"]) - 5) / 10], axis=-1)
    ax.add_collection(LineCollection(list(joins), color=style.BLUE))
    ax.set_yticks(range(len(names)), [style.as_text(names[leaf]) for leaf in tree["leaves"]])
    ax.set(xlim=(1, joins[..., 0].min() - 0.03), ylim=(-0.5, len(names) - 0.5))
    return ax
