"""Turn a formula into plain data, and work out its expressions without running any code.

formulaic parses the formula and supplies the splines. Left to itself it would hand each expression
to Python's `eval`, so here an expression is a tree whose every node is one of a few operations.
"""

import ast
import keyword
import re
from typing import Any

import numpy as np
import pandas as pd
lazy import formulaic
lazy from formulaic.utils.code import sanitize_variable_names

from tmlib.dirichlet import Floats
from tmlib.formats.dates import column_as_dates

# {"op": ..., "of": [nodes], "options": {...}, "state": {...}}, or a leaf: a "column" or a "value".
type Node = dict[str, Any]

MAX_COLUMNS = 500  # of a design
FUNCTIONS = {
    name: getattr(np, name)
    for name in ["log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "floor"]
}
OPERATORS = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mult": np.multiply,
    "Div": np.divide,
    "FloorDiv": np.floor_divide,
    "Mod": np.mod,
    "Pow": np.power,
    "USub": np.negative,
    "Lt": np.less,
    "LtE": np.less_equal,
    "Gt": np.greater,
    "GtE": np.greater_equal,
    "Eq": np.equal,
    "NotEq": np.not_equal,
}
_SPLINE = ("df", "knots", "lower_bound", "upper_bound")
# These take one expression, and then these options.
OPTIONS: dict[str, tuple[str, ...]] = dict.fromkeys([*FUNCTIONS, "I", "center", "scale"], ()) | {
    "C": ("reference",),
    "poly": ("degree",),
    "cr": _SPLINE,
    "cc": _SPLINE,
    "bs": (*_SPLINE, "degree"),
}
DAYS_IN_YEAR = 365.2425


def parse(formula: str) -> tuple[dict[str, Node], list[list[str]]]:
    """Give each factor's tree by its name, and the names of the factors in each term."""
    if not isinstance(formula, str):
        raise ValueError(f'formula must be a string, such as "party + year", not {formula!r}.')
    try:
        parsed = formulaic.Formula(formula)
    except (formulaic.errors.FormulaicError, SyntaxError) as error:
        reason = str(error).splitlines()[0]
        hint = " For a random effect use clustered_by (--clustered-by)." * ("|" in formula)
        if reserved := next(filter(keyword.iskeyword, re.findall(r"\w+", formula)), None):
            hint += f" Python reserves {reserved!r}: to use such a column in a function, rename it."
        raise ValueError(f"The formula {formula!r} cannot be read: {reason}{hint}") from None
    if not isinstance(parsed, formulaic.SimpleFormula):
        raise ValueError(
            f"The formula {formula!r} must be one right-hand side, with nothing before ~ and no |. "
            "For a random effect use clustered_by (--clustered-by)."
        )
    if "1" not in map(str, parsed):
        raise ValueError(f"The intercept is always fitted: take the 0 or -1 out of {formula!r}.")
    terms = [term.factors for term in parsed if str(term) != "1"]
    trees = {
        each.expr: {"column": each.expr} if each.eval_method.value == "lookup" else _read(each.expr)
        for term in terms
        for each in term
    }
    return trees, [[each.expr for each in term] for term in terms]


def _read(expression: str) -> Node:
    quoted: dict[str, str] = {}  # the names that stand in for those in backticks

    def read(node: ast.expr) -> Node:
        match node:
            case ast.Name(name):
                return {"column": quoted.get(name, name)}
            case ast.Constant(int() | float() | str() as value):
                return {"value": value}
            case ast.UnaryOp(op, operand) if type(op).__name__ in OPERATORS:
                return {"op": type(op).__name__, "of": [read(operand)]}
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                if type(op).__name__ in OPERATORS:
                    return {"op": type(op).__name__, "of": [read(left), read(right)]}
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("np"), name), [first, *others]):
                given = dict(zip(OPTIONS.get(name, ()), others, strict=False))
                given |= {each.arg: each.value for each in node.keywords}  # type: ignore[misc]
                is_whole = len(given) == len(others) + len(node.keywords)
                if name in OPTIONS and is_whole and given.keys() <= set(OPTIONS[name]):
                    options = {key: option(value) for key, value in given.items()}
                    return {"op": name, "of": [read(first)], "options": options, "state": {}}
        raise SyntaxError

    def option(node: ast.expr) -> Any:
        match node:
            case ast.Call(ast.Name("Treatment") | ast.Attribute(ast.Name("contr"), "treatment")):
                (level,) = node.args + [each.value for each in node.keywords]
                return ast.literal_eval(level)
        return ast.literal_eval(node)

    try:
        source = sanitize_variable_names(expression, {}, quoted, template="_quoted_{}")
        return read(ast.parse(source, mode="eval").body)
    except SyntaxError, ValueError, TypeError:
        calls = ", ".join(f"{name}({', '.join(['x', *rest])})" for name, rest in OPTIONS.items())
        raise ValueError(
            f"A formula cannot hold {expression}. It is never run as code, and may use only "
            f"columns, numbers, arithmetic, comparisons and these: {calls}. "
            "Put a column's name in `backticks` if it has spaces or dots."
        ) from None


def columns(formula: str) -> dict[str, bool]:
    """Name the columns that a formula uses, and say of each whether it is wrapped in C()."""
    trees = parse(formula)[0].values()
    wrapped = {node["of"][0].get("column") for node in trees if node.get("op") == "C"}
    return {name: name in wrapped for node in trees for name in variables(node)}


def variables(node: Node) -> list[str]:
    """List the columns that an expression uses."""
    if "column" in node:
        return [node["column"]]
    return [name for child in node.get("of", ()) for name in variables(child)]


def evaluate(node: Node, table: pd.DataFrame) -> Any:
    """Give an expression's value in each row. The first call fixes any knots, centre or scale."""
    if "column" in node:
        return table[node["column"]]
    if "value" in node:
        return pd.Series(node["value"], table.index, name=node["value"])
    op, values = node["op"], [evaluate(child, table) for child in node["of"]]
    if op in ("C", "I"):
        return values[0]
    if op in ("Eq", "NotEq") and any(isinstance(each.get("value"), str) for each in node["of"]):
        return OPERATORS[op](*(np.asarray(each.astype(str), object) for each in values))
    x, *others = map(as_numbers, values)
    if x.ndim > 1:
        raise ValueError("a spline or a polynomial cannot stand inside another expression.")
    if op in OPERATORS or op in FUNCTIONS:
        with np.errstate(all="ignore"):  # the caller names the row
            return (OPERATORS | FUNCTIONS)[op](x, *others)
    if not np.isfinite(x).all():
        return x
    return _transform(op, x, node["options"], node["state"])


def _transform(op: str, x: Floats, options: dict[str, Any], state: dict[str, Any]) -> Floats:
    for size in options.keys() & {"df", "degree"}:
        if not isinstance(options[size], int) or not 1 <= options[size] <= MAX_COLUMNS:
            raise ValueError(f"{size} must be a whole number from 1 to {MAX_COLUMNS}.")
    if op in ("center", "scale", "poly"):
        if not state:
            state |= {"mean": x.mean(), "sd": 1.0 if op == "center" else x.std() or 1.0}
        x = (x - state["mean"]) / state["sd"]
        return x[:, None] ** np.arange(1, options.get("degree", 1) + 1) if op == "poly" else x
    if op not in ("cr", "cc", "bs"):
        raise ValueError(f"{op!r} is not an operation.")
    if not options.keys() & {"df", "knots"}:
        raise ValueError(f"say how supple the spline is, as in {op}(x, df=5).")
    # Beyond the data a natural spline goes on straight, and a B-spline stays level.
    beyond = "clip" if op == "bs" else "extend"
    basis = formulaic.transforms.TRANSFORMS[op](x, **options, extrapolation=beyond, _state=state)
    return np.column_stack(list(basis.values()))


def is_category(node: Node, values: Any) -> bool:
    """Whether an expression's values stand for groups, and not for amounts."""
    if node.get("op") == "C" or isinstance(values.dtype, pd.CategoricalDtype):
        return True
    if values.dtype.kind != "O" or isinstance(values.dtype, pd.PeriodDtype):
        return values.dtype.kind == "b"
    distinct = pd.Series(values.unique(), name=values.name).astype(str)
    is_number = pd.to_numeric(distinct, errors="coerce").notna()
    if is_number.mean() > 0.5:  # all: codes kept as text. Most: numbers with a slip among them
        return bool(is_number.all())
    return column_as_dates(distinct) is None


def as_numbers(values: Any) -> Floats:
    """Read values as numbers, and dates as years with a fraction."""
    if isinstance(values, np.ndarray) or values.dtype.kind in "biuf":
        return np.asarray(values, float)
    if values.dtype.kind == "m":
        return np.asarray(values / pd.Timedelta(days=DAYS_IN_YEAR), float)
    if values.dtype.kind == "M":
        return 1970 + as_numbers(
            pd.to_datetime(values, utc=True) - pd.Timestamp(0, tz="UTC").as_unit("s")
        )
    return as_numbers(typed(values))


def typed(values: pd.Series) -> pd.Series:
    """Give a column of amounts a type of numbers or of dates, if it is text or periods."""
    if isinstance(values.dtype, pd.PeriodDtype):
        return values.dt.start_time
    if values.dtype.kind in "biufmM":
        return values
    codes, distinct = pd.factorize(values)
    cells = pd.Series(distinct, name=values.name).astype(str)
    read = pd.to_numeric(cells, errors="coerce")
    if read.isna().all():
        read = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
    if read.isna().any() and (dates := column_as_dates(cells)) is not None and dates.notna().all():
        read = dates
    if read.isna().any():
        raise ValueError(
            f"{cells[read.isna()].iloc[0]!r} is neither a number nor a date. Mend it, or write "
            f"C({values.name}) to make a category of each value."
        )
    return typed(read).take(codes).set_axis(values.index).rename(values.name)
