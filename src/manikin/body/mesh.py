"""Connectivity of a triangle mesh."""

from functools import cache

import numpy as np
from scipy import sparse

from manikin.body.rig import load_rig, unit, vertex_normals


def adjacency(faces: np.ndarray, count: int) -> sparse.csr_array:
    """(V, V) 1 between vertices that share an edge."""
    links = sparse.csr_array((np.ones(faces.size), (faces.ravel(), np.roll(faces, 1, 1).ravel())), (count, count))
    return (links + links.T > 0).astype(np.float32)


def neighbour_mean(faces: np.ndarray, count: int) -> sparse.csr_array:
    """(V, V) the operator that averages each vertex's neighbours. A vertex without any keeps its value."""
    links = adjacency(faces, count)
    degree = links.sum(1)
    return (sparse.diags_array(1 / degree.clip(1)) @ links + sparse.diags_array(1.0 * (degree == 0))).tocsr()


@cache
def figure_mean() -> sparse.csr_array:
    rig = load_rig()
    return neighbour_mean(rig.faces, len(rig.points)).astype(np.float32)


def smooth_normals(points: np.ndarray) -> np.ndarray:
    """(V, 3) the posed figure's normals, without the facets and creases of its mesh."""
    return unit(figure_mean() @ (figure_mean() @ vertex_normals(points, load_rig().faces)))


def grid_faces(vertices: np.ndarray) -> np.ndarray:
    """(F, 3) two triangles for each cell of a (rows, columns) grid of vertex numbers."""
    a, b, c, d = vertices[:-1, :-1], vertices[1:, :-1], vertices[1:, 1:], vertices[:-1, 1:]
    return np.concatenate([np.stack(corners, -1).reshape(-1, 3) for corners in ((a, b, c), (a, c, d))])
