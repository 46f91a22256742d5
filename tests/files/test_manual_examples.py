# SPDX-License-Identifier: MIT
"""The manual's links, listings, messages, queries and output are true of the tree and program."""
import json
import re
import shlex
import shutil

import pytest

from ctf import Recording
from harness.host import PROJECT

DOCS = PROJECT / "docs"
PAGES = [PROJECT / "README.md", *sorted(DOCS.glob("*.md"))]
SAMPLE = PROJECT / "tests/formats/v1.pftrace"


def fenced(page, language):
    blocks = re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.M | re.S)
    assert blocks, f"{page.name} has no {language}"
    return blocks


def prose(page):
    return re.sub(r"^```.*?^```$|^    [^\n]*", "", page.read_text(), flags=re.M | re.S)


def links(page):
    """Those within the project, as (file, anchor)."""
    targets = re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / (name or page.name)).resolve(), anchor) for name, anchor in targets]


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def on_sample(ringside, tmp_path):
    """on_sample(command) returns what a command of the manual prints of a file in formats/."""
    shutil.copytree(SAMPLE.parent, tmp_path, dirs_exist_ok=True)
    return lambda command: ringside(*shlex.split(command)[1:]).out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file)


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= {file for file, _ in links(PAGES[0])}


def test_the_tests_that_the_safety_page_names_exist():
    names = set(re.findall(r"test_\w+\.py", (DOCS / "safety.md").read_text()))
    assert names and names <= {file.name for file in PROJECT.glob("tests/*/test_*.py")}


def test_no_example_runs_a_command_as_root_under_sudo():
    examples = [line for page in PAGES for line in page.read_text().splitlines()
                if re.search("sudo ringside record.* -- ", line)]
    assert examples and [line for line in examples if "--user" not in line] == []


def test_the_tutorial_shows_each_program_as_it_is():
    listings = fenced(DOCS / "tutorial.md", "c")
    programs = {file.name: file.read_text() for file in PROJECT.glob("examples/**/*.c")}
    shown = set()
    for listing in listings:
        sources = {name for name, text in programs.items() if listing in text}
        assert sources, f"no example has this:\n{listing}"
        shown |= sources
    assert shown == set(programs)


def test_the_messages_in_troubleshooting_are_in_the_source():
    files = [PROJECT / "Makefile", PROJECT / "module/compat/Makefile",
             *PROJECT.glob("collector/**/*.[ch]")]
    # This joins adjacent string literals, as the compiler does.
    source = re.sub(r'"[\s\\]+"', "", "\n".join(file.read_text() for file in files))
    messages = []
    for table in re.findall(r"^\| Message \|.*?\n\n", prose(DOCS / "troubleshooting.md"),
                            re.M | re.S):
        messages += re.findall(r"^\| `(.*?)` \|", table, re.M)
    missing = [message for message in messages
               if not re.search(".*".join(map(re.escape, message.split(" ... "))), source)]
    assert messages and missing == []


def test_queries_find_something_in_the_sample(processor):
    processor.load(SAMPLE)
    for query in fenced(DOCS / "sql.md", "sql"):
        rows = processor.rows(query)
        if "events lost" in query:
            assert rows == []
            continue
        assert rows, query
        # A misspelt argument is no error in SQL. It gives a column of nulls.
        for column in zip(*rows):
            assert any(cell is not None for cell in column), query


def test_the_query_for_loss_finds_a_gap(ringside, opened, tmp_path):
    recording = Recording(tmp_path / "kernel")
    recording.switch(1000, 0, 1, 2)
    recording.new_packet(0, lost=70)
    recording.switch(2000, 0, 2, 1)
    recording.switch(3000, 0, 1, 2)
    recording.save()
    ringside("import", "kernel", "-o", "trace")

    [query] = [query for query in fenced(DOCS / "sql.md", "sql") if "events lost" in query]
    [gap] = opened("trace", lossy=True).rows(query)
    assert (gap.track, gap.lost) == ("Lost events Cpu 0", 70) and "sched" in gap.dropped_groups


def test_the_output_in_reports_is_exact(on_sample):
    examples = re.findall(r"^    \$ (.*)\n((?:    .*\n|\n)+)", (DOCS / "reports.md").read_text(),
                          re.M)
    assert examples
    for command, shown in examples:
        assert re.sub("^    ", "", shown, flags=re.M).rstrip() == on_sample(command).rstrip()


def json_examples():
    """Each is (command, text), and its command stands just above it."""
    page = DOCS / "json.md"
    examples = re.findall(r"^    (ringside .*)\n\n```json\n((?s:.*?))^```$", page.read_text(), re.M)
    assert len(examples) == len(fenced(page, "json"))
    return examples


def assert_same_keys(shown, real):
    """Every element of an array is compared with the first real one."""
    if isinstance(shown, dict):
        assert list(shown) == list(real)
        for key in shown:
            assert_same_keys(shown[key], real[key])
    elif isinstance(shown, list):
        for element in shown:
            assert_same_keys(element, real[0])


def assert_shortened(shown, real):
    """The two are equal, except that an array may be shown without its last elements."""
    if isinstance(shown, dict):
        assert list(shown) == list(real)
        for key in shown:
            assert_shortened(shown[key], real[key])
    elif isinstance(shown, list):
        assert len(shown) <= len(real) and bool(shown) == bool(real)
        for element, real_element in zip(shown, real):
            assert_shortened(element, real_element)
    else:
        assert shown == real


def test_json_of_the_sample_is_real_output(on_sample):
    examples = [(command, text) for command, text in json_examples() if " v1." in command]
    assert examples
    for command, text in examples:
        output = on_sample(command)
        if command.startswith("ringside print"):
            events = [json.loads(line) for line in output.splitlines()]
            assert [line for line in text.splitlines() if json.loads(line) not in events] == []
        else:
            assert_shortened(json.loads(text), json.loads(output))


def test_every_report_has_its_json_and_its_row(ringside):
    kinds = re.findall(r"^  ([a-z]+)  ", ringside("report", "--help").out, re.M)
    headings = " ".join(re.findall("^### .*", prose(DOCS / "json.md"), re.M))
    assert "cpus" in kinds
    for kind in kinds:
        assert re.search(rf"\b{kind}\b", headings)
        assert re.search(rf"^\| [^|]*`{kind}`", prose(DOCS / "reports.md"), re.M)


@pytest.mark.only("6.12")
def test_json_that_needs_a_capture_has_the_real_keys(guest):
    examples = [(command, text) for command, text in json_examples() if " v1." not in command]
    assert examples
    job = guest.run("\n".join([
        "ringside record -o idle.pftrace -- true",
        "ringside record -e +alloc,+lock -p command -- load contend 20",
        "ringside record -o /dev/null --background",
        *(f"{command} >{number}.json" for number, (command, _) in enumerate(examples)),
        "ringside stop"]))
    for number, (_, text) in enumerate(examples):
        assert_same_keys(json.loads(text), json.loads(job.text(f"{number}.json")))
