# SPDX-License-Identifier: MIT
"""The man page and the completion, against the program's own help. Nothing here records."""
import re

import pytest

from harness.host import PROJECT, run

COMPLETE = """
    source /usr/share/bash-completion/bash_completion
    source "$1"
    PATH=$2:$PATH COMP_LINE=$3 COMP_POINT=${#3}
    read -ra COMP_WORDS <<<"${3//=/ = }"
    [[ $3 != *' ' ]] || COMP_WORDS+=('')
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    compopt() { :; }
    "$(complete -p ringside | cut -d' ' -f3)"
    printf '%s\\n' "${COMPREPLY[@]}"
"""


@pytest.fixture(scope="module")
def options(program):
    """Each subcommand's long options."""
    subcommands = re.findall(r"^  ([a-z]+)  ", run(program, "--help").split("Example")[0], re.M)
    assert "record" in subcommands
    found = {}
    for subcommand in subcommands:
        usage, rest = run(program, subcommand, "--help").split("\n\n", 1)
        found[subcommand] = {*re.findall(r"--[a-z-]+", usage), "--help",
                             *re.findall(r"^ +(?:-\w, )?(--[a-z-]+)", rest, re.M)}
    assert "--output" in found["record"] and "--json" in found["list"]
    return found


@pytest.fixture
def complete(program, tmp_path):
    return lambda line: set(run("bash", "-c", COMPLETE, "-",
                                PROJECT / "scripts/package/ringside.bash", program.parent,
                                f"ringside {line}", cwd=tmp_path).split())


def test_the_man_page_has_just_the_subcommands_and_their_options(options):
    page = re.sub(".\b", "", run("mandoc", "-T", "ascii", PROJECT / "docs/ringside.1"))
    sections = re.findall(r"^   ([a-z]+)\n((?: {5}.*\n|\n)*)", page, re.M)
    assert {name: {"--help", *re.findall(r"^ {5}(?:-\w, )?(--[a-z-]+)", text, re.M)}
            for name, text in sections} == options


def test_subcommands_and_options_are_completed(complete, options):
    assert complete("") == {*options, "--help", "--version"}
    for subcommand, known in options.items():
        assert complete(f"{subcommand} -") == known
    assert complete("record --background --co") == {"--compress"}


def test_values_are_completed(complete, tmp_path):
    (tmp_path / "old.pftrace").touch()
    assert complete("record -e sched_sw") == {"sched_switch"}
    assert complete("record --events irq,+allo") == {"irq,+alloc"}
    assert complete("record --events=kme") >= {"kmem", "kmem_cache_free"}
    assert complete("record -o ol") == {"old.pftrace"}
    assert complete("record --user roo") == {"root"}
    assert complete("record -d ") == set()
    assert complete("report wak") == {"wakeup"} and complete("report irq ol") == {"old.pftrace"}
    assert complete("record -d 1s -- ringsi") == {"ringside"}
