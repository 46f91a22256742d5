# SPDX-License-Identifier: MIT
"""Measures ringside beside its peers. Run it through scripts/bench."""
import argparse
import sys

import events
import files
import stacks
from counting import Counter
from harness import host

PARTS = "events", "stacks", "files"


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--part", action="append", choices=PARTS)
    parser.add_argument("--only", action="append", metavar="NAME", help="a load or a kind of stack")
    options = parser.parse_args()
    parts, verdicts = options.part or PARTS, []
    if {"events", "stacks"} & set(parts):
        with Counter() as counter:
            for name, part in ("events", events), ("stacks", stacks):
                verdicts += part.measure(counter, options.only) if name in parts else []
                sys.stdout.flush()
    verdicts += files.measure() if "files" in parts else []
    print()
    for is_met, target in verdicts:
        print("met   " if is_met else "MISSED", target)
    return 0 if all(is_met for is_met, _ in verdicts) else 1


host.main(main)
