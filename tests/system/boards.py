# SPDX-License-Identifier: MIT
"""What the tests of boards and of packages share."""
import json
import os
import shutil

from support import MS, is_whole, numbers

# Gives the guest an empty /lib/modules that it can write to.
OWN_MODULES = "mount -t tmpfs none /lib/modules; mkdir -p /lib/modules/$(uname -r)/updates"
# A command to record for assert_recorded_sleep().
SLEEP = "timing sleep 1 100 >slept"


def install(module, name="ringside.ko"):
    """Shell that installs one of the guest's files as the module, after OWN_MODULES."""
    return f"""(cd /lib/modules/$(uname -r); rm -f updates/*; cp {module} updates/{name}
        echo updates/{name}: >modules.dep)"""


def doctor(guest, command="ringside doctor"):
    """Returns, for each verdict, the text of its findings. The exit status must agree."""
    job = guest.run(f"{command} --json >json && echo 0 || echo $?")
    report = json.loads(job.text("json"))
    found = {verdict: [f"{each['check']}: {each['finding']} {each['remedy'] or ''}"
                       for each in report["findings"] if each["verdict"] == verdict]
             for verdict in ("ok", "note", "problem")}
    assert report["problems"] == len(found["problem"])
    assert int(job.out) == bool(found["problem"]) and job.err == ""
    return found


def refusal(guest, command="ringside record -d 1ms"):
    """The errors of a command that must fail."""
    job = guest.run(f"{command} || echo $?")
    assert job.out == "1\n", job.err
    return job.err


def assert_says(text, *words):
    assert [word for word in words if word not in str(text)] == [], text


def assert_recorded_sleep(trace):
    """The trace of SLEEP agrees with the sleeper's own log, which is in the same folder."""
    [[before, after]] = numbers(trace.path.with_name("slept").read_text())
    assert is_whole(trace.path)
    [woken] = trace.column(f"""select ts + dur from thread_state join thread using (utid)
        where thread.name = 'sleeper' and state = 'S' and ts between {before} and {after}""")
    assert before + 100 * MS <= woken < after


def altered_headers(kernel, folder, edits):
    """Copies a Debian kernel's headers, as links. `edits` maps a file to a text and its
    replacement. Returns the KDIR."""
    shutil.copytree(kernel.root / "usr/src", folder / "usr/src", symlinks=True,
                    copy_function=os.symlink)
    (folder / "usr/lib").symlink_to(kernel.root / "usr/lib")
    tree = folder / kernel.headers.relative_to(kernel.root)
    changes = [(tree / "Makefile", str(kernel.root), str(folder))]
    for name, (old, new) in edits.items():
        [file] = folder.glob(f"usr/src/linux-headers-*/{name}")
        changes.append((file, old, new))
    for file, old, new in changes:
        text = file.read_text()
        assert old in text
        file.unlink()
        file.write_text(text.replace(old, new))
    return tree
