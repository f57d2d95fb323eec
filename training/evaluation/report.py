"""Evaluation results as tables, with Markdown and JSON output."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

Cell = str | int | float | None


@dataclass(frozen=True)
class ReportTable:
    """A titled table. `name` is its JSON key, and each row maps column names to cells."""

    name: str
    title: str
    rows: Sequence[Mapping[str, Cell]]

    @property
    def columns(self) -> list[str]:
        """The column names in order of first appearance."""
        return list(dict.fromkeys(column for row in self.rows for column in row))

    def to_markdown(self) -> str:
        """Return the title and an aligned Markdown table, with floats to three decimals."""
        columns = self.columns
        lines = [columns, *([_format_cell(row.get(name)) for name in columns] for row in self.rows)]
        widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        padded_lines = (" | ".join(map(str.ljust, line, widths)) for line in lines)
        return "\n".join([self.title, "", *(f"| {line} |" for line in padded_lines)])


@dataclass(frozen=True)
class EvaluationReport:
    """The tables of one evaluation, and `notes` on what was skipped or assumed."""

    tables: Sequence[ReportTable]
    notes: Sequence[str] = ()

    def to_markdown(self) -> str:
        """Return all tables as Markdown."""
        return "\n\n".join(table.to_markdown() for table in self.tables)

    def to_json(self) -> str:
        """Return a JSON object with each table's rows under its name, and "notes"."""
        tables = {
            table.name: [
                {column: _replace_non_finite(cell) for column, cell in row.items()}
                for row in table.rows
            ]
            for table in self.tables
        }
        return json.dumps({**tables, "notes": list(self.notes)}, indent=1, ensure_ascii=False)


def _replace_non_finite(cell: Cell) -> Cell:
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


def _format_cell(cell: Cell) -> str:
    cell = _replace_non_finite(cell)
    return "" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else str(cell)
