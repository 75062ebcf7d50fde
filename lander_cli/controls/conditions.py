"""Parses a script's `when`. The text becomes a list of arithmetic steps and is never run."""

import ast
import warnings
from collections.abc import Mapping, Sequence
from math import isfinite

from lander_cli.errors import LanderError, quoted, suggest
from lander_cli.kinds import cues
from lander_cli.kinds.schema import Column

_LONGEST = 500
_EXAMPLE = 'Write comparisons joined by and, or, not: when = "altitude < 40 and vy < -3".'
_ARITHMETIC = {
    ast.Add: cues.ADD,
    ast.Sub: cues.SUBTRACT,
    ast.Mult: cues.MULTIPLY,
    ast.Div: cues.DIVIDE,
}

Program = list[tuple[int, float]]


def parse_condition(
    text: str, columns: Sequence[Column | None], params: Mapping[str, float]
) -> Program:
    """Parse a condition on a row of these columns, where None is a column that cannot be used.

    Raises LanderError with no place, since the caller knows where the text came from.
    """
    if len(text) > _LONGEST:
        raise LanderError(f"is over {_LONGEST} characters long", remedy="Split it into steps.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(" ".join(text.split()), mode="eval")
        return _Translator(columns, params).truth(tree.body)
    except (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError):
        raise LanderError(f"{quoted(text)} is not a condition", remedy=_EXAMPLE) from None


class _Translator:
    def __init__(self, columns: Sequence[Column | None], params: Mapping[str, float]) -> None:
        self._indexes = {column.name: index for index, column in enumerate(columns) if column}
        self._labels = {
            column.name: column.labels for column in columns if column and column.labels
        }
        self._params = params

    def truth(self, node: ast.expr) -> Program:
        match node:
            case ast.BoolOp(op=op, values=values):
                joint = cues.AND if isinstance(op, ast.And) else cues.OR
                return _joined([self.truth(value) for value in values], joint)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return [*self.truth(operand), (cues.NOT, 0.0)]
            case ast.Compare(left=left, ops=ops, comparators=rights):
                links = zip([left, *rights], ops, rights, strict=False)
                return _joined([self._comparison(*link) for link in links], cues.AND)
        raise LanderError(f"{quoted(ast.unparse(node))} is not a comparison", remedy=_EXAMPLE)

    def _comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Program:
        a = self._number(left)
        if isinstance(left, ast.Name) and left.id in self._labels:
            b = self._label(right, self._labels[left.id])
        else:
            b = self._number(right)
        match op:
            case ast.Lt() | ast.Gt():
                return _joined([a, b] if isinstance(op, ast.Lt) else [b, a], cues.LESS)
            case ast.LtE() | ast.GtE():
                return _joined([a, b] if isinstance(op, ast.LtE) else [b, a], cues.LESS_EQUAL)
            case ast.Eq():
                return _joined([a, b], cues.EQUAL)
            case ast.NotEq():
                return [*_joined([a, b], cues.EQUAL), (cues.NOT, 0.0)]
        raise LanderError("has an unknown comparison", remedy="Use <, <=, >, >=, == or !=.")

    def _label(self, node: ast.expr, labels: Sequence[str]) -> Program:
        word = ast.unparse(node).strip("'").upper()
        if word not in labels:
            raise LanderError(f"{quoted(word)} is not a state", remedy=f"Use {', '.join(labels)}.")
        return [(cues.NUMBER, float(labels.index(word)))]

    def _number(self, node: ast.expr) -> Program:
        match node:
            case ast.Constant(value=int() | float() as value) if _is_number(value):
                return [(cues.NUMBER, float(value))]
            case ast.Name(id=name) if name in self._indexes:
                return [(cues.COLUMN, float(self._indexes[name]))]
            case ast.Attribute(value=ast.Name(id="params"), attr=name) if name in self._params:
                return [(cues.NUMBER, self._params[name])]
            case ast.Name() | ast.Attribute(value=ast.Name(id="params")):
                name = ast.unparse(node)
                known = [*self._indexes, *(f"params.{param}" for param in self._params)]
                raise LanderError(f"{quoted(name)} is unknown", remedy=suggest(name, known))
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return self._number(operand)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return [*self._number(operand), (cues.NEGATE, 0.0)]
            case ast.Call(func=ast.Name(id="abs"), args=[operand], keywords=[]):
                return [*self._number(operand), (cues.ABS, 0.0)]
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
                return _joined([self._number(left), self._number(right)], _ARITHMETIC[type(op)])
        raise LanderError(
            f"{quoted(ast.unparse(node))} is not allowed",
            remedy="Use columns, params.NAME, finite numbers, + - * / and abs().",
        )


def _is_number(value: float) -> bool:
    return not isinstance(value, bool) and isfinite(value)


def _joined(parts: Sequence[Program], operation: int) -> Program:
    program = list(parts[0])
    for part in parts[1:]:
        program += [*part, (operation, 0.0)]
    return program
