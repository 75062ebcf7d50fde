"""Parses a `when`, a rule or a score. The text becomes a list of steps, and is never run."""

import ast
import warnings
from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import isfinite

from lander_cli.errors import LanderError, quoted, suggest
from lander_cli.model.schema import Column
from lander_cli.rules import interpreter as code
from lander_cli.rules.interpreter import Postfix

_LONGEST = 500
_EXAMPLE = 'Write comparisons joined by and, or, not, such as "altitude < 40 and vy < -3".'
_NUMBER_EXAMPLE = 'Write it like "fuel - miss_distance / 100".'
_ARITHMETIC = {
    ast.Add: code.ADD,
    ast.Sub: code.SUBTRACT,
    ast.Mult: code.MULTIPLY,
    ast.Div: code.DIVIDE,
}


class UnknownName(LanderError):
    """A text reads a name that is no column and no parameter."""


def parse_condition(
    text: str, columns: Sequence[Column | None], params: Mapping[str, float], number: bool = False
) -> Postfix:
    """Parse a condition on a row of these columns, where None is a column that cannot be used.

    With `number`, parse arithmetic that gives a number.

    Raises LanderError with no place, since the caller knows where the text came from.
    """
    if len(text) > _LONGEST:
        raise LanderError(f"is over {_LONGEST} characters long", remedy="Split it into steps.")
    try:
        translator = _Translator(columns, params)
        return (translator.number if number else translator.truth)(_tree_of(text))
    except (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError):
        cause = f"{quoted(text)} is not {'arithmetic' if number else 'a condition'}"
        raise LanderError(cause, remedy=_NUMBER_EXAMPLE if number else _EXAMPLE) from None


def names_in(text: str) -> list[str]:
    """Return the words in a condition that may be columns. A text that is not one has none."""
    try:
        nodes = list(ast.walk(_tree_of(text[:_LONGEST])))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    return list(dict.fromkeys(node.id for node in nodes if isinstance(node, ast.Name)))


@lru_cache(maxsize=256)
def _tree_of(text: str) -> ast.expr:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(" ".join(text.split()), mode="eval").body


class _Translator:
    def __init__(self, columns: Sequence[Column | None], params: Mapping[str, float]) -> None:
        self._indexes = {column.name: index for index, column in enumerate(columns) if column}
        self._labels = {
            column.name: column.labels for column in columns if column and column.labels
        }
        self._params = params

    def truth(self, node: ast.expr, negated: bool = False) -> Postfix:
        """Each `not` is moved in to the comparisons, where a rule can tell a missing value."""
        both, either = (code.OR, code.AND) if negated else (code.AND, code.OR)
        match node:
            case ast.BoolOp(op=op, values=values):
                joint = both if isinstance(op, ast.And) else either
                return _joined([self.truth(value, negated) for value in values], joint)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return self.truth(operand, not negated)
            case ast.Compare(left=left, ops=ops, comparators=rights):
                links = zip([left, *rights], ops, rights, strict=False)
                negation = [(code.NOT, 0.0)] * negated
                return _joined([self._comparison(*link) + negation for link in links], both)
        raise LanderError(f"{quoted(ast.unparse(node))} is not a comparison", remedy=_EXAMPLE)

    def _comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Postfix:
        a = self.number(left)
        if isinstance(left, ast.Name) and left.id in self._labels:
            b = self._label(right, self._labels[left.id])
        else:
            b = self.number(right)
        match op:
            case ast.Lt() | ast.Gt():
                return _joined([a, b] if isinstance(op, ast.Lt) else [b, a], code.LESS)
            case ast.LtE() | ast.GtE():
                return _joined([a, b] if isinstance(op, ast.LtE) else [b, a], code.LESS_EQUAL)
            case ast.Eq():
                return _joined([a, b], code.EQUAL)
            case ast.NotEq():
                return [*_joined([a, b], code.EQUAL), (code.NOT, 0.0)]
        raise LanderError("has an unknown comparison", remedy="Use <, <=, >, >=, == or !=.")

    def _label(self, node: ast.expr, labels: Sequence[str]) -> Postfix:
        word = ast.unparse(node).strip("'").upper()
        if word not in labels:
            raise LanderError(f"{quoted(word)} is not a state", remedy=f"Use {', '.join(labels)}.")
        return [(code.NUMBER, float(labels.index(word)))]

    def number(self, node: ast.expr) -> Postfix:
        match node:
            case ast.Constant(value=int() | float() as value) if _is_number(value):
                return [(code.NUMBER, float(value))]
            case ast.Name(id=name) if name in self._indexes:
                return [(code.COLUMN, float(self._indexes[name]))]
            case ast.Attribute(value=ast.Name(id="params"), attr=name) if name in self._params:
                return [(code.NUMBER, self._params[name])]
            case ast.Name() | ast.Attribute(value=ast.Name(id="params")):
                name = ast.unparse(node)
                known = [*self._indexes, *(f"params.{param}" for param in self._params)]
                raise UnknownName(f"{quoted(name)} is unknown", remedy=suggest(name, known))
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return self.number(operand)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return [*self.number(operand), (code.NEGATE, 0.0)]
            case ast.Call(func=ast.Name(id="abs"), args=[operand], keywords=[]):
                return [*self.number(operand), (code.ABS, 0.0)]
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
                return _joined([self.number(left), self.number(right)], _ARITHMETIC[type(op)])
        raise LanderError(
            f"{quoted(ast.unparse(node))} is not allowed",
            remedy="Use columns, params.NAME, finite numbers, + - * / and abs().",
        )


def _is_number(value: float) -> bool:
    return not isinstance(value, bool) and isfinite(value)


def _joined(parts: Sequence[Postfix], operation: int) -> Postfix:
    program = list(parts[0])
    for part in parts[1:]:
        program += [*part, (operation, 0.0)]
    return program


def numeric_params(params: Mapping[str, object]) -> dict[str, float]:
    """Return the `params` that a condition can use."""
    return {name: float(value) for name, value in params.items() if isinstance(value, int | float)}
