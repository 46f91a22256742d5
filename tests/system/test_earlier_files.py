# SPDX-License-Identifier: MIT
"""FILE and FILE.old outlast a command that fails, on the file systems that boards have."""
import pytest

from support import is_whole

# `unchanged` checks the folder `disk`, with its hidden files, against what `remember` saw.
HELPERS = """
    state() { (cd disk; for name in $(ls -A); do md5sum $name; done); }
    remember() { state >before; }
    unchanged() { state | diff before - >&2; }
    fails() { want=$1; shift; got=0; "$@" 2>>errors || got=$?; [ $got = $want ]; unchanged; }
    mkdir disk
"""


def test_a_record_that_records_nothing(guest):
    job = guest.run(HELPERS + """
        mount -t tmpfs -o size=8m none disk
        for name in t t.old t.0001 t.0002; do echo $name >disk/$name; done
        printf '#!/no/such/shell\\n' >script
        chmod +x script
        remember
        for mode in '' '--flight 1M' '--rotate 1M --keep 1'; do
            fails 127 ringside record $mode -o disk/t -- no-such-program
            fails 127 ringside record $mode -o disk/t -- ./script
            fails 126 ringside record $mode -o disk/t -- /etc
            fails 1 ringside record $mode -o disk/t --probe kernel:no_such_function
        done
        cat /dev/zero >disk/filler 2>/dev/null || remember
        for mode in '' '' '--flight 1M' '--rotate 1M --keep 1'; do
            fails 1 ringside record $mode -o disk/t -d 1ms
        done
        rm disk/filler

        # The command finds the trace under its own name.
        ringside record -o disk/t -- sh -c 'cat disk/t.old; await test ! -e disk/.t.older'
        ringside record --rotate 1M --keep 2 -o disk/t -- true
        ls -A disk
        cp disk/t .
        umount disk
    """)
    assert job.out.split() == ["t", "t", "t.0002", "t.0003", "t.old"]
    assert is_whole(job.folder / "t")
    assert job.text("errors").count("No space left on device") == 4


MOUNTS = {
    "tmpfs": ("mount -t tmpfs -o size=2m none disk", ""),
    "vfat": ("modprobe -a vfat nls_cp437 nls_ascii; mkdosfs /dev/vda 2048; "
             "mount -t vfat /dev/vda disk", ""),
    "jffs2": ("modprobe mtdram total_size=2048 erase_size=64; modprobe jffs2; "
              "mount -t jffs2 mtd0 disk", "await rmmod mtdram"),
}


@pytest.mark.only("6.12")
@pytest.mark.parametrize("kind", MOUNTS)
def test_a_rewrite_that_fails_or_is_killed(guest, kind):
    """Of these, only tmpfs has O_TMPFILE, and vfat has no links either."""
    mount, release = MOUNTS[kind]
    job = guest.run(HELPERS + f"""
        {mount}
        (echo time,name; head -c 20000 /dev/urandom | hexdump -v -e '"1,%08x\\n"') >log
        ringside import log -o disk/t
        echo earliest >disk/t.old
        cat /dev/urandom >disk/filler 2>/dev/null || remember
        fails 1 ringside cut disk/t -o disk/t
        fails 1 ringside cut disk/t -o disk/t
        rm disk/filler
        remember

        # A full pipe holds the import at its summary, when it has written but not yet renamed.
        mkfifo stalled
        exec 3<>stalled
        head -c 65536 /dev/zero >&3
        for signal in TERM KILL; do
            ringside import log -o disk/t 2>&3 &
            await grep -q pipe_write /proc/$!/wchan
            [ {kind} = tmpfs ] || ringside cut disk/t -o disk/t 2>>errors || echo refused
            kill -$signal $!
            wait $! || state | grep -v t.new | diff before - >&2
            echo $signal $(ls -A disk)
        done
        exec 3>&-

        cp disk/t earlier
        ringside cut disk/t -o disk/t --compress
        cmp earlier disk/t.old
        echo $(ls -A disk)
        cp disk/t .
        umount disk
        {release}
    """)
    assert job.out.splitlines() == (
        ["TERM t t.old", "KILL t t.old", "t t.old"] if kind == "tmpfs" else
        ["refused", "TERM t t.old", "refused", "KILL .t.new t t.old", "t t.old"])
    assert job.text("errors").count("No space left on device") == 2
    assert is_whole(job.folder / "t")


@pytest.mark.only("6.12")
def test_owners_and_folders_that_cannot_be_written(guest):
    job = guest.run(HELPERS + """
        ringside record --stacks cpu -d 1ms -o in
        chmod a+rx . in
        echo earlier >disk/t
        echo earliest >disk/t.old
        chmod 666 disk/t disk/t.old
        remember
        for mode in 755 1777; do
            chmod $mode disk
            fails 1 su user -c "$(which ringside) cut in -o disk/t"
            fails 1 su user -c "$(which ringside) report stacks in --svg disk/t"
        done
        chown user disk/t
        ringside report stacks in --svg disk/t
        SUDO_UID=1000 SUDO_GID=1000 ringside cut in -o disk/new
        stat -c '%a %U' disk/t disk/new
    """)
    assert job.out == "666 user\n600 user\n"
    errors = job.text("errors")
    assert errors.count("Permission denied") == errors.count("cannot keep the earlier") == 2
