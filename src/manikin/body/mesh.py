"""Connectivity of a triangle mesh."""

import numpy as np
from scipy import sparse


def adjacency(faces: np.ndarray, count: int) -> sparse.csr_array:
    """(V, V) 1 between vertices that share an edge."""
    links = sparse.csr_array(
        (np.ones(faces.size), (faces.ravel(), np.roll(faces, 1, 1).ravel())), (count, count)
    )
    return (links + links.T > 0).astype(np.float32)


def neighbour_mean(faces: np.ndarray, count: int) -> sparse.csr_array:
    """(V, V) the operator that averages each vertex's neighbours. A vertex without any keeps its value."""
    links = adjacency(faces, count)
    degree = links.sum(1)
    return (sparse.diags_array(1 / degree.clip(1)) @ links + sparse.diags_array(1.0 * (degree == 0))).tocsr()
