"""A tree of bounding boxes, for finding the few items near a point among many.

Row 1 is the root, the children of row k are 2k and 2k + 1, and the second half of the rows are
the leaves. A search visits the leaves in order, and is fastest when neighbours lie together.
"""

import numpy as np

from lander_cli.numerics.jit import Floats, Integers, inlined

# The columns of a row. ITEM is a leaf's index among the items. An unused row is NaN.
LEFT, BOTTOM, RIGHT, TOP, ITEM = range(5)


def build_tree(boxes: Floats, order: Integers) -> Floats:
    """Build a tree over rows of left, bottom, right and top, with its leaves in this order."""
    size = 1 << max(len(boxes) - 1, 0).bit_length()
    tree = np.full((2 * size, ITEM + 1), np.nan)
    tree[size : size + len(boxes)] = np.column_stack((boxes[order], order))
    while size > 1:
        firsts, seconds = tree[size : 2 * size : 2], tree[size + 1 : 2 * size : 2]
        tree[size // 2 : size, :RIGHT] = np.fmin(firsts, seconds)[:, :RIGHT]
        tree[size // 2 : size, RIGHT:ITEM] = np.fmax(firsts, seconds)[:, RIGHT:ITEM]
        size //= 2
    return tree


def bounding_boxes(starts: Floats, ends: Floats) -> Floats:
    """Return the box around each pair of points."""
    return np.hstack((np.minimum(starts, ends), np.maximum(starts, ends)))


def spatial_order(centres: Floats) -> Integers:
    """Order points so that neighbours lie together, by halving them along their longer spread."""
    if len(centres) <= 8:
        return np.arange(len(centres))
    order = np.argsort(centres[:, np.ptp(centres, axis=0).argmax()], kind="stable")
    halves = order[: len(order) // 2], order[len(order) // 2 :]
    return np.concatenate([half[spatial_order(centres[half])] for half in halves])


@inlined
def next_leaf(tree: Floats, leaf: int, x: float, y: float, across: float, up: float) -> int:
    """Return the next leaf whose box comes within `across` and `up` of a point.

    Pass 0 to get the first. After the last, the result is 0.
    """
    node = _skip(leaf) if leaf else 1
    while node:
        if not (
            tree[node, TOP] >= y - up
            and tree[node, LEFT] <= x + across
            and tree[node, RIGHT] >= x - across
            and tree[node, BOTTOM] <= y + up
        ):
            node = _skip(node)
        elif 2 * node < len(tree):
            node *= 2
        else:
            break
    return node


@inlined
def _skip(node: int) -> int:
    """Return the next node that is not below this one, or 0."""
    while node & 1:
        node >>= 1
    return node + 1 if node else 0
