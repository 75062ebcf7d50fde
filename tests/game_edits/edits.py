"""Every one-token edit to a game's script, and the harmless edits that one is mixed with.

Comments and strings are left alone. So are `++` and `--`, whose edits make endless loops.
"""

import ast
import re
from dataclasses import dataclass
from decimal import Decimal

from tests.mutations.edits import both_ways, digest

OPERATORS = both_ways(("+", "-"), ("*", "/"), ("+=", "-="), ("*=", "/="), ("&&", "||"))
OPERATORS |= both_ways(("and", "or")) | {"%": "*", "//": "*", "**": "*"}
OPPOSITES = both_ways(("<", ">="), (">", "<="), ("==", "!="), ("===", "!=="))
BOUNDARIES = both_ways(("<", "<="), (">", ">="))
COMMENTS = {".js": "//", ".py": "#"}
TOKEN = (
    r'''""".*?"""|".*?"|`.*?`|[A-Za-z_]\w*|\d+(?:\.\d+)?|=>|\+\+|--|&&|\|\||\*\*|//|[-+*/%<>=!]=*'''
)
COLOUR = re.compile(r'(?<="#)[0-9a-f]{6}')


@dataclass(frozen=True)
class Edit:
    id: str  # the same for as long as its line is
    group: str  # number, operator, comparison or boundary
    line: int
    at: int  # in characters
    before: str
    after: str

    def made_in(self, source):
        return source[: self.at] + self.after + source[self.at + len(self.before) :]

    def shown_in(self, source):
        left = source[: self.at].rpartition("\n")[2].lstrip()
        right = source[self.at + len(self.before) :].partition("\n")[0]
        return f"{self.line}: {left[-30:]}«{self.before} -> {self.after}»{right[:20]}"


def edits_in(source, suffix):
    for token in re.finditer(f"{COMMENTS[suffix]}.*|{TOKEN}", source):
        *above, left = source[: token.start()].split("\n")
        for group, after in replacements(token[0]):
            id = digest(left, source[token.start() :].partition("\n")[0], after)[:8]
            edit = Edit(id, group, len(above) + 1, token.start(), token[0], after)
            may_unpack = suffix == ".py" and token[0][0] == "*" and source[token.end()] != " "
            if not may_unpack or parses(edit.made_in(source)):
                yield edit


def replacements(token):
    """A number grows by one in its last digit."""
    if token[0].isdigit():
        number = Decimal(token)
        yield "number", str(number + Decimal(1).scaleb(number.as_tuple().exponent))
    tables = {"operator": OPERATORS, "comparison": OPPOSITES, "boundary": BOUNDARIES}
    yield from ((group, table[token]) for group, table in tables.items() if token in table)


def parses(source):
    try:
        return bool(ast.parse(source))
    except SyntaxError:
        return False


def renamed(source, name):
    return re.sub(rf"\b{name}\b", f"{name}_2", source)


def disguised(source, suffix, line, names, random):
    """Rename one of the names, and change four colours and add four comments, anywhere.

    Return the new source, and the number that a line has in it.
    """
    source = renamed(source, random.choice(names))
    for colour in random.sample(list(COLOUR.finditer(source)), 4):
        other = f"{int(colour[0], 16) ^ random.randrange(1, 256):06x}"
        source = source[: colour.start()] + other + source[colour.end() :]
    lines = source.splitlines(keepends=True)
    places = sorted(random.sample(range(len(lines)), 4), reverse=True)
    for at in places:
        lines.insert(at, f"{COMMENTS[suffix]} Note {at}.\n")
    return "".join(lines), line + sum(at < line for at in places)
