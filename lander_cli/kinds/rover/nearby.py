"""A tree of boxes, so that a step looks only at the part of a long course that is near it.

Row 1 is the root, the children of row k are 2k and 2k + 1, and the second half are the leaves.
"""

import numpy as np

from lander_cli.numerics.jit import Floats, inlined

# A row is a box. A leaf's also has the number of its item, or is NaN, which is near nothing.
LEFT, BOTTOM, RIGHT, TOP, ITEM = range(5)
_BITS = np.arange(26)
_SLACK = 0.001  # in metres; far more than rounding can move a coordinate


def tree_of(starts: Floats, ends: Floats, reaches: Floats) -> Floats:
    """Over items that each lie within their reach of the rectangle between two points."""
    count, pad = len(starts), reaches[:, None] + _SLACK
    size = 1 << max(count - 1, 0).bit_length()
    tree = np.full((2 * size, ITEM + 1), np.nan)
    if count:
        boxes = np.minimum(starts, ends) - pad, np.maximum(starts, ends) + pad, np.arange(count)
        tree[size : size + count] = np.column_stack(boxes)[_z_order(starts + ends)]
    while size > 1:
        firsts, seconds = tree[size : 2 * size : 2], tree[size + 1 : 2 * size : 2]
        tree[size // 2 : size, :RIGHT] = np.fmin(firsts, seconds)[:, :RIGHT]
        tree[size // 2 : size, RIGHT:ITEM] = np.fmax(firsts, seconds)[:, RIGHT:ITEM]
        size //= 2
    return tree


def _z_order(places: Floats) -> list[int]:
    """An order that keeps neighbours together. It decides the speed, and no result."""
    offsets = places - places.min(axis=0)
    cells = (offsets / max(offsets.max(), 1.0) * (2 ** len(_BITS) - 1)).astype(np.int64)
    spread = ((cells[..., None] >> _BITS & 1) << 2 * _BITS).sum(axis=2)
    order: list[int] = np.argsort(2 * spread[:, 0] + spread[:, 1], kind="stable").tolist()
    return order


@inlined
def next_near(tree: Floats, leaf: int, x: float, y: float, reach: float) -> int:
    """The leaf after this one whose box is within `reach` of a point along both axes. 0 stands
    before the first, and after the last."""
    node = _past(leaf) if leaf else 1
    while node:
        if not (
            tree[node, BOTTOM] <= y + reach
            and tree[node, TOP] >= y - reach
            and tree[node, LEFT] <= x + reach
            and tree[node, RIGHT] >= x - reach
        ):
            node = _past(node)
        elif 2 * node < len(tree):
            node *= 2
        else:
            break
    return node


@inlined
def _past(node: int) -> int:
    """The next node that is not below this one, or 0."""
    while node & 1:
        node >>= 1
    return node + 1 if node else 0
