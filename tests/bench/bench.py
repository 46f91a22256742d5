# SPDX-License-Identifier: MIT
"""Measures ringside beside its peers. With --native, it measures time on this board instead."""
import argparse
import json

import any_event
import caches
import chart
import events
import files
import growth
import reading_growth
import stack_costs
import table
import worst_case
from harness import host

PARTS = "events", "any-event", "stacks", "worst-case", "growth", "caches", "files", \
    "reading-growth"
FIGURES = host.BUILD / "bench/figures.json"


def measure_events(options):
    figures = json.loads(FIGURES.read_text()) if options.update else {}
    try:
        events.measure(options.only, figures)
    finally:
        FIGURES.parent.mkdir(parents=True, exist_ok=True)
        FIGURES.write_text(json.dumps(figures, indent=1))
    table.print_table(figures)
    if not options.only or options.update:
        FIGURES.with_name("overhead.svg").write_text(chart.draw(figures))
    return list(table.verdicts(figures))


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--part", action="append", choices=PARTS)
    parser.add_argument("--only", action="append", metavar="NAME", default=[], type=str.lower,
                        help="a load, a tracer, arm64, compressed, or a kind of stack")
    parser.add_argument("--update", action="store_true",
                        help="keep the last run's figures for the events that --only leaves out")
    options = parser.parse_args()
    if options.update and not FIGURES.exists():
        parser.error("there are no figures to update. Run it once without --update.")
    parts, verdicts = options.part or PARTS, []
    verdicts += measure_events(options) if "events" in parts else []
    verdicts += any_event.measure() if "any-event" in parts else []
    verdicts += stack_costs.measure(options.only) if "stacks" in parts else []
    verdicts += worst_case.measure() if "worst-case" in parts else []
    verdicts += growth.measure() if "growth" in parts else []
    verdicts += caches.measure() if "caches" in parts else []
    verdicts += files.measure() if "files" in parts else []
    verdicts += reading_growth.measure() if "reading-growth" in parts else []
    print()
    for is_met, target in verdicts:
        print({True: "met    ", False: "MISSED ", None: "not run"}[is_met], target)
    return int(any(is_met is False for is_met, _ in verdicts))


host.main(main)
