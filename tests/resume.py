# SPDX-License-Identifier: MIT
"""A pytest plugin that logs each test that passes, so that --resume can leave those tests out.

The log is named after a digest of the source. So after any edit, every test runs again."""
import hashlib
import os

import pytest

from harness.host import BUILD, run

LOG = pytest.StashKey()
HAS_PASSED = pytest.StashKey()
HAS_LEFT_OUT = pytest.StashKey()


def pytest_addoption(parser):
    parser.addoption("--resume", action="store_true",
                     help="leave out the tests that have passed on this very source")


def source_digest(project):
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=project)
    digest = hashlib.sha256()
    for name in sorted(set(names.split("\0"))):
        file = project / name
        if file.is_file():
            digest.update(os.fsencode(name) + hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()[:16]


def pytest_configure(config):
    project = config.rootpath
    is_logged = config.getoption("all") and (project / ".git").exists()
    if config.getoption("resume") and not is_logged:
        raise pytest.UsageError("--resume needs --all, and a git checkout.")
    config.stash[LOG] = None
    config.stash[HAS_LEFT_OUT] = False
    if is_logged:
        folder = project / BUILD.name / "passed"
        folder.mkdir(parents=True, exist_ok=True)
        config.stash[LOG] = folder / source_digest(project)
        config.stash[LOG].touch()


def passed_tests(config):
    return set(config.stash[LOG].read_text().splitlines())


def name_of(item):
    """Unlike a node's id, this is the same with and without xdist."""
    return f"{item.location[0]}::{item.name}"


def pytest_report_header(config):
    if config.getoption("resume"):
        return f"resuming: {len(passed_tests(config))} tests have passed on this source"


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("resume"):
        passed = passed_tests(config)
        left_out = [item for item in items if name_of(item) in passed]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if name_of(item) not in passed]
        config.stash[HAS_LEFT_OUT] = bool(left_out)
        if hasattr(config, "workeroutput"):
            config.workeroutput["has_left_out"] = bool(left_out)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    """Under xdist only the workers collect tests, so they tell what they have left out."""
    if getattr(node, "workeroutput", {}).get("has_left_out"):
        node.config.stash[HAS_LEFT_OUT] = True


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    # A test can still fail in its teardown, where the module is unloaded.
    item.stash[HAS_PASSED] = item.stash.get(HAS_PASSED, True) and report.passed
    if report.when == "teardown" and item.stash[HAS_PASSED] and item.config.stash[LOG]:
        with item.config.stash[LOG].open("a") as log:
            print(name_of(item), file=log)


def pytest_sessionfinish(session, exitstatus):
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and session.config.stash[HAS_LEFT_OUT]:
        session.exitstatus = pytest.ExitCode.OK
