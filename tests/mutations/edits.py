"""Every mechanical edit that can be made to a source file, and a seeded sample of them.

An edit changes one operator, comparison or constant. Strings, what is inside an f-string and the
types in annotations are left alone.
"""

import ast
import hashlib
from collections import Counter
from dataclasses import dataclass

FOLDERS = ("numerics", "model", "rules", "world", "physics")
AROUND = 24  # characters shown on each side of a constant

OPERATORS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mult,
    ast.Mod: ast.FloorDiv,
    ast.Pow: ast.Mult,
    ast.LShift: ast.RShift,
    ast.RShift: ast.LShift,
    ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd,
    ast.BitXor: ast.BitOr,
    ast.And: ast.Or,
    ast.Or: ast.And,
}


def both_ways(*pairs):
    return dict(pairs) | {second: first for first, second in pairs}


CALLS = both_ways(("min", "max"), ("lesser", "greater"), ("minimum", "maximum"), ("fmin", "fmax"))
BOUNDARIES = both_ways((ast.Lt, ast.LtE), (ast.Gt, ast.GtE))
OPPOSITES = both_ways(
    (ast.Lt, ast.GtE), (ast.Gt, ast.LtE), (ast.Eq, ast.NotEq), (ast.Is, ast.IsNot),
    (ast.In, ast.NotIn),
)  # fmt: skip


@dataclass(frozen=True)
class Edit:
    id: str  # the same for as long as the edit's own line and function are
    file: str  # within the package
    function: str
    group: str  # operator, comparison, boundary or constant
    line: int
    statement: range  # the lines of which one must run, for the edit to have any effect
    span: tuple[int, int]  # the bytes of the source that it replaces
    before: str
    after: str
    around: tuple[str, str]  # the code to its left and right, which tells one constant from another

    def __str__(self):
        left, right = self.around if self.group == "constant" else ("", "")
        return f"{self.function}: {left}«{self.before} -> {self.after}»{right}"


def edits_of(package):
    files = sorted(path for folder in FOLDERS for path in (package / folder).rglob("*.py"))
    return [
        edit
        for path in files
        for edit in edits_in(path.relative_to(package).as_posix(), path.read_bytes())
    ]


def sample(edits, seed, count):
    """Every edit is as likely as any other, and a larger sample begins with the smaller."""
    return sorted(edits, key=lambda edit: digest(seed, edit.id))[:count]


def digest(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def edits_in(file, source):
    lines, seen = source.splitlines(keepends=True), Counter()
    starts = [0]
    for line in lines:
        starts.append(starts[-1] + len(line))
    for node, function, statement in places(ast.parse(source)):
        for group, name, replacement in changes(node):
            identity = file, function, lines[node.lineno - 1].strip(), name
            seen[identity] += 1
            span = (
                starts[node.lineno - 1] + node.col_offset,
                starts[node.end_lineno - 1] + node.end_col_offset,
            )
            left = lines[node.lineno - 1][: node.col_offset].decode().lstrip()
            right = lines[node.end_lineno - 1][node.end_col_offset :].decode().rstrip()
            yield Edit(
                digest(*identity, seen[identity])[:8],
                *(file, function or "module", group, node.lineno, statement, span),
                *(ast.unparse(node), ast.unparse(replacement)),
                (left[-AROUND:], right[:AROUND]),
            )


def edited(source, edit):
    """Brackets keep the new expression's precedence from regrouping its neighbours."""
    (start, end), is_statement = edit.span, isinstance(ast.parse(edit.after).body[0], ast.AugAssign)
    text = edit.after if is_statement else f"({edit.after})"
    return source[:start] + text.encode() + source[end:]


def places(node, function="", statement=None, in_type=False):
    """Yield each node that may be edited, its function's name and its statement's lines."""
    if isinstance(node, ast.JoinedStr):
        return
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        function = f"{function}.{node.name}".lstrip(".")
    if isinstance(node, ast.stmt):
        last = (
            max(node.lineno, node.body[0].lineno - 1) if hasattr(node, "body") else node.end_lineno
        )
        statement = range(node.lineno, last + 1)
    in_type = in_type and not isinstance(node, ast.Call)  # such as Field(ge=0), which has effect
    if not in_type:
        yield node, function, statement
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST):
                is_type = in_type or field in ("annotation", "returns")
                yield from places(child, function, statement, is_type)


def changes(node):
    """Yield the group, a name and the new node of each edit to this node."""

    def but(**fields):
        return type(node)(**dict(ast.iter_fields(node)) | fields)

    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op) if type(op) in OPERATORS:
            yield "operator", type(op).__name__, but(op=OPERATORS[type(op)]())
        case ast.UnaryOp(op=ast.USub() | ast.Not() | ast.Invert()):
            yield "operator", type(node.op).__name__, node.operand
        case ast.Call(func=ast.Name(id="abs") | ast.Attribute(attr="abs")):
            yield "operator", "abs", node.args[0]
        case ast.Call(func=ast.Name(id=name)) if name in CALLS:
            yield "operator", name, but(func=ast.Name(CALLS[name]))
        case ast.Call(func=ast.Attribute(value=owner, attr=name)) if name in CALLS:
            yield "operator", name, but(func=ast.Attribute(owner, CALLS[name]))
        case ast.Compare(ops=ops):
            for at, op in enumerate(ops):
                for group, table in ("comparison", OPPOSITES), ("boundary", BOUNDARIES):
                    if other := table.get(type(op)):
                        name = f"{type(op).__name__} to {other.__name__}"
                        yield group, name, but(ops=[*ops[:at], other(), *ops[at + 1 :]])
        case ast.Constant(value=bool(value)):
            yield "constant", repr(value), ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            larger = value + 1 if value + 1 != value else 2 * value
            yield "constant", repr(value), ast.Constant(larger)
