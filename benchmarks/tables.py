"""Run the sections of a benchmark, and put their tables into the docs."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
Rows = Iterable[Sequence[object]]  # the first is the header


def markdown(rows: Rows) -> str:
    cells = [[f"{x:.1f}" if isinstance(x, float) else str(x) for x in row] for row in rows]
    lines = ["| " + " | ".join(row) + " |" for row in cells]
    return "\n".join([lines[0], "|" + "---|" * len(cells[0]), *lines[1:]])


def publish(name: str, rows: Rows, write: bool) -> None:
    """Print a table, and with `write` put it between its marks in the docs."""
    table = markdown(rows)
    print(f"\n{name}\n\n{table}", flush=True)
    for page in (ROOT / "docs").glob("*.md") if write else ():
        before, mark, rest = page.read_text("utf-8").partition(f"<!-- {name} -->\n")
        if mark:
            after = rest[rest.index("<!-- end -->") :]
            page.write_text(f"{before}{mark}{table}\n{after}", "utf-8")


def main(description: str | None, sections: Sequence[Callable[[Path], Rows]]) -> None:
    by_name = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder with an4/, commands/ and the rest")
    parser.add_argument("sections", nargs="*", help=f"all, or some of: {' '.join(by_name)}")
    parser.add_argument("--write", action="store_true", help="replace the tables in docs/")
    options = parser.parse_args()
    for name in options.sections or by_name:
        publish(name, by_name[name](options.data.resolve()), options.write)
