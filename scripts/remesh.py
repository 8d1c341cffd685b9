"""Mesh tools for baking the figure."""

import heapq

import numpy as np
from scipy.spatial import ConvexHull

from manikin.body.mesh import neighbour_mean
from manikin.body.rig import unit


def smooth(values: np.ndarray, faces: np.ndarray, strength: np.ndarray | float, steps: int) -> np.ndarray:
    """Pull each vertex's values towards its neighbours' mean."""
    mean = neighbour_mean(faces, len(values))
    for _ in range(steps):
        values = values + 0.5 * np.reshape(strength, (-1, 1)) * (mean @ values - values)
    return values


def onto_hull(points: np.ndarray, origins: np.ndarray, cloud: np.ndarray) -> np.ndarray:
    """Where rays from `origins` through `points` leave the convex hull of `cloud`."""
    planes, rays = ConvexHull(cloud).equations, unit(points - origins)
    closing = rays @ planes[:, :3].T
    reach = -(origins @ planes[:, :3].T + planes[:, 3]) / closing.clip(1e-9)
    return origins + rays * np.where(closing > 1e-9, reach, np.inf).min(1, keepdims=True)


def decimate(points: np.ndarray, faces: np.ndarray, edge: np.ndarray) -> np.ndarray:
    """Collapse edges shorter than each vertex's `edge`, shortest first. Surviving vertices stay put."""
    triangles = dict(enumerate(faces.tolist()))
    around: list[set[int]] = [set() for _ in points]
    for index, triangle in triangles.items():
        for vertex in triangle:
            around[vertex].add(index)

    def ring(vertex: int) -> set[int]:
        return {v for index in around[vertex] for v in triangles[index]} - {vertex}

    def cost(a: int, b: int) -> float:
        return float(np.linalg.norm(points[a] - points[b]) / min(edge[a], edge[b]))

    def flips(gone: int, kept: int) -> bool:
        before = np.array([triangles[index] for index in around[gone] - around[kept]])
        corners = points[np.stack([before, np.where(before == gone, kept, before)])]
        normals = unit(np.cross(corners[:, :, 1] - corners[:, :, 0], corners[:, :, 2] - corners[:, :, 0]))
        return bool((normals[0] * normals[1]).sum(1).min() < 0.3)

    queue = [(cost(a, b), a, b) for a in range(len(points)) for b in ring(a)]
    heapq.heapify(queue)
    while queue[0][0] < 1:
        length, gone, kept = heapq.heappop(queue)
        # With other than two shared neighbours, a collapse would pinch the surface.
        if kept not in ring(gone) or len(ring(gone) & ring(kept)) != 2 or (length > 0.3 and flips(gone, kept)):
            continue
        for index in around[gone] & around[kept]:
            for vertex in triangles.pop(index):
                around[vertex].discard(index)
        for index in around[gone]:
            triangles[index] = [kept if v == gone else v for v in triangles[index]]
        around[kept] |= around[gone]
        around[gone] = set()
        for other in ring(kept):
            heapq.heappush(queue, (cost(kept, other), kept, other))
            heapq.heappush(queue, (cost(kept, other), other, kept))
    return np.array(list(triangles.values()))
