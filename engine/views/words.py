"""Numbers, measures and users' text, as they are shown to people."""

import re
from math import isnan

from ..rules.trace import Fact


def quantity(value: float, unit: str) -> str:
    if isnan(value):
        return "not measured"
    digits = 0 if unit == "count" or abs(value) >= 100 else 1 if abs(value) >= 3 else 2
    number = f"{round(value, digits) + 0.0:g}"
    return number if unit in ("ratio", "count") else f"{number} {unit}"


def seconds(start_ms: float, end_ms: float) -> str:
    return f"{max(start_ms, 0) / 1000:.2f}-{max(end_ms, 0) / 1000:.2f}"


def attributes(fact: Fact) -> str:
    return ", ".join(f"{name} {quantity(value, unit)}" for name, value, unit in fact.attributes)


def table_cell(text: str) -> str:
    """Text for a tab-separated table, which a spreadsheet will not take for a formula."""
    text = " ".join(text.replace("\t", " ").splitlines())
    return "'" + text if text.lstrip(' "').startswith(("=", "+", "-", "@")) else text


def code_cell(text: str) -> str:
    """A `table_cell`, but a code such as +44 is left as it was said: it can call no function."""
    return text if re.fullmatch(r"[\w ?.@/+-]*", text) else table_cell(text)
