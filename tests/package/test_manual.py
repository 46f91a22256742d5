# SPDX-License-Identifier: MIT
"""The manual and the completion, against the program's own help. Nothing here records."""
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


@pytest.fixture(scope="module")
def man_sections():
    """The man page's text for each subcommand."""
    page = re.sub(".\b", "", run("mandoc", "-T", "ascii", "-O", "width=1000",
                                 PROJECT / "docs/ringside.1"))
    return dict(re.findall(r"^   ([a-z]+)\n((?: {5}.*\n|\n)*)", page, re.M))


def descriptions(text):
    """Returns the text that follows each option, by the option's names: "-p, --pid"."""
    return dict(re.findall(r"^ +((?:-\w, )?--[a-z-]+)(.*(?:\n {12,}.*)*)", text, re.M))


def test_the_man_page_has_just_the_subcommands_and_their_options(man_sections, options):
    assert {name: {"--help", *re.findall(r"^ {5}(?:-\w, )?(--[a-z-]+)", text, re.M)}
            for name, text in man_sections.items()} == options


def test_the_man_page_has_the_letters_and_defaults_of_the_help(program, man_sections):
    checked = set()
    for subcommand, section in man_sections.items():
        in_page = descriptions(section)
        for names, text in descriptions(run(program, subcommand, "--help")).items():
            if names == "-h, --help":
                continue
            assert names in in_page
            for default in re.findall(r"\((\S+)\)", text):
                assert default in in_page[names], names
                checked.add(default)
    assert "trace.pftrace" in checked


@pytest.mark.parametrize("names", ["-p, --pid", "--stacks", "--unwind", "--trigger"])
def test_the_man_page_has_the_keywords_of_the_help(program, man_sections, names):
    """Both name the same groups, kinds of stack, unwinders and triggers for the option."""
    keywords = re.compile(r"\b(?:syscall|fault|alloc|probes|command|offcpu|waker|lock|fp|dwarf"
                          r"|libdw|timer|wakeup|runnable|blocked|slice|softirq|irq:|block:|oom"
                          r"|marker:|log:|event:)")
    in_help = set(keywords.findall(descriptions(run(program, "record", "--help"))[names]))
    in_page = set(keywords.findall(descriptions(man_sections["record"])[names]))
    assert in_help and in_help == in_page


def test_the_man_page_has_every_kind_of_report(program, man_sections):
    kinds = re.findall(r"^  ([a-z]+)  ", run(program, "report", "--help"), re.M)
    assert "cpus" in kinds
    assert re.findall(r"^ {5}([a-z]+)  ", man_sections["report"], re.M) == kinds


def test_the_manual_mentions_every_option(options):
    pages = "".join(page.read_text() for page in PROJECT.glob("docs/*.md"))
    assert set().union(*options.values()) - {"--help"} <= set(re.findall(r"--[a-z-]+", pages))


def test_subcommands_and_options_are_completed(complete, options):
    assert complete("") == {*options, "--help", "--version"}
    for subcommand, known in options.items():
        assert complete(f"{subcommand} -") == known
    assert complete("record --background --com") == {"--compress"}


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
