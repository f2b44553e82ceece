"""Reading back what a figure holds."""

import numpy as np
from matplotlib.text import Text


def drawn(figure, gid):
    return figure.findobj(lambda artist: artist.get_gid() == gid)


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text) if text.get_visible()]


def heights(ax):
    return np.array([bar.get_height() for bar in ax.patches])


def same_rows(found, expected, tol=1e-6):
    """Whether two sets of points agree, in any order."""
    found, expected = np.asarray(found, float), np.asarray(expected, float)
    if len(found) != len(expected):
        return False
    distances = np.linalg.norm(found[:, None] - expected, axis=-1)
    return distances.min(axis=0).max() < tol and distances.min(axis=1).max() < tol
