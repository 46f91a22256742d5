# SPDX-License-Identifier: MIT
"""The table of kernels against event groups in docs/kernels.md."""
from __future__ import annotations

import json
import re
from typing import Any

from .guest import Guest
from .host import PROJECT, Failure

PAGE = PROJECT / "docs/kernels.md"
TABLE = re.compile(r"(?<=<!-- Written by scripts/kernel-table\. -->\n)(?:\|.*\n)*")

Row = dict[str, str]


def ask(guest: Guest) -> Row:
    """The guest has the module loaded."""
    groups: dict[str, list[Any]] = {}
    for event in json.loads(guest.run("ringside list --json").out):
        groups.setdefault(event["group"], []).append(event)

    row, missing = {"Kernel": guest.machine.kernel.name}, []
    for group, events in groups.items():
        absent = [f"`{event['name']}`" for event in events if not event["available"]]
        if len(absent) == len(events):
            row[group] = "no"
        else:
            row[group] = f"{len(events) - len(absent)}/{len(events)}" if absent else "yes"
            missing += absent
    return {**row, "Missing from a partial group": ", ".join(missing)}


def find_table(page: str) -> re.Match[str]:
    if not (table := TABLE.search(page)):
        raise Failure(f"{PAGE} has lost the comment that marks the table. Restore it.")
    return table


def read() -> dict[str, Row]:
    lines = [[cell.strip() for cell in line.split("|")[1:-1]]
             for line in find_table(PAGE.read_text())[0].splitlines()]
    return {cells[0]: dict(zip(lines[0], cells)) for cells in lines[2:]}


def update(row: Row) -> None:
    """In a column that is new, the other rows get a question mark."""
    rows = {**read(), row["Kernel"]: row}.values()
    page = PAGE.read_text()
    start, end = find_table(page).span()
    lines = [list(row), ["---"] * len(row), *([each.get(key, "?") for key in row] for each in rows)]
    table = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
    PAGE.write_text(page[:start] + table + page[end:])
