# SPDX-License-Identifier: MIT
"""`ringside recover FILE`, on a black box of format 1 as it was written then, and on copies that
are damaged or that another ringside might have written. It ends with a panic in `pumpd`."""
import json
import random
import re
import struct

import pytest

from harness.host import PROJECT

SAMPLE = (PROJECT / "tests/formats/v1.blackbox").read_bytes()
BLOCK, HEADER = 4096, 8192
TYPES_AT, TYPE_SIZE = 512, 32
TIME_AT = 8  # in a block
RECORDING, FREE, EMPTY = 0x1e2d3c4b, 0x47b8c3f0, 0x6d7e9ba5
OWN_SIZES = {0xf0: 56, 0xf1: 24}


def mix(total, data, width):
    for at in range(0, len(data), width):
        word = int.from_bytes(data[at:at + width], "little")
        total = (total ^ word) * 0x9e3779b97f4a7c15 % (1 << 64)
    return total


class Bank:
    """The sample, by the layout in module/uapi/blackbox.h."""

    def __init__(self):
        self.data = bytearray(SAMPLE)
        self.seed, _, names, self.ring_blocks, self.ring_count = \
            struct.unpack_from("<QIIII", SAMPLE, 24)
        self.rings_at = (3 + names) * BLOCK

    def ring(self, cpu):
        first = self.rings_at + cpu * self.ring_blocks * BLOCK
        return range(first, first + self.ring_blocks * BLOCK, BLOCK)

    def records(self, block):
        """Yields the bounds of the block's header, and of each sealed record."""
        seals = struct.unpack_from("<II", SAMPLE, block)
        total = mix(self.seed, struct.pack("<Q", block // BLOCK), 8)
        start, end, matches = block + 8, block + 32, 0
        while matches < 2:
            yield start, end
            total = mix(total, SAMPLE[start:end], 8)
            matches += total >> 32 in seals
            start, kind = end, SAMPLE[end]
            size, has_text = (OWN_SIZES[kind], 0) if kind in OWN_SIZES \
                else SAMPLE[TYPES_AT + kind * TYPE_SIZE:][:2]
            end += 4 + size
            if has_text:
                end += 4 + (struct.unpack_from("<I", SAMPLE, end)[0] + 3) // 4 * 4

    def is_empty(self, block):
        return struct.unpack_from("<II", SAMPLE, block) == (EMPTY, EMPTY)

    def seal(self, block, records):
        total = mix(self.seed, struct.pack("<Q", block // BLOCK), 8)
        for index, (start, end) in enumerate(records):
            total = mix(total, self.data[start:end], 8)
            struct.pack_into("<I", self.data, block + index % 2 * 4, total >> 32)

    def renumber(self, numbers):
        """Gives each type the number that @numbers has for it, as another ringside might."""
        self.data[TYPES_AT:HEADER] = bytes(HEADER - TYPES_AT)
        for old, new in numbers.items():
            self.data[TYPES_AT + new * TYPE_SIZE:TYPES_AT + (new + 1) * TYPE_SIZE] = \
                SAMPLE[TYPES_AT + old * TYPE_SIZE:][:TYPE_SIZE]
        for block in (block for cpu in range(self.ring_count) for block in self.ring(cpu)):
            if self.is_empty(block):
                continue
            records = list(self.records(block))
            for start, _ in records[1:]:
                self.data[start] = numbers.get(SAMPLE[start], SAMPLE[start])
            self.seal(block, records)

    def oldest_first(self, cpu):
        used = [block for block in self.ring(cpu) if not self.is_empty(block)]
        return sorted(used, key=lambda block: struct.unpack_from("<Q", SAMPLE, block + TIME_AT))

    def keep_records(self, block, count):
        """Seals the block's header and first records alone, as a reset after them would have."""
        struct.pack_into("<II", self.data, block, EMPTY, EMPTY)
        self.seal(block, list(self.records(block))[:count])

    def with_new_headers(self):
        struct.pack_into("<I", self.data, 12, mix(1, self.data[16:HEADER], 4) >> 32)
        self.data[-HEADER:] = self.data[:HEADER]
        return self.data


def markers_in(records):
    """Returns the names of the markers that these records of the sample hold."""
    return {name.decode() for start, end in records
            for name in re.findall(rb"\|(m\d+)", SAMPLE[start:end])}


@pytest.fixture
def recover(ringside, tmp_path):
    """recover(data) returns what was found, and the markers and switches of the trace."""
    def run(data):
        (tmp_path / "box").write_bytes(data)
        found = json.loads(ringside("recover", "box", "--json").out)
        return found, [json.loads(line) for line in ringside(
            "print", "crash.pftrace", "--json", "-e", "m[0-9]*,sched_switch").out.splitlines()]

    return run


def test_the_present_version_has_a_sample():
    header = (PROJECT / "module/uapi/blackbox.h").read_text()
    version = re.search(r"define RS_BOX_VERSION (\d+)", header)[1]
    assert (PROJECT / f"tests/formats/v{version}.blackbox").exists()


def test_format_1_opens_whole(recover, opened):
    found, _ = recover(SAMPLE)
    trace = opened("crash.pftrace", lossy=True)
    assert (found["ending"], found["damaged_blocks"]) == ("panic", 0)
    assert found["cpus"][1]["inside"] == ["sys_write on /proc/sysrq-trigger"]
    markers = trace.column("select name from slice where name glob 'm[0-9]*' order by ts")
    assert markers == [f"m{serial}" for serial in range(527, 1500)]
    assert {"last words", "panic", "gadget_work [gadget]"} \
        <= set(trace.column("select name from slice"))
    assert "vda requests" in trace.column("select name from track")


def test_events_may_have_had_other_numbers(recover):
    bank = Bank()
    bank.renumber({old: 240 - old for old in range(1, 240)})
    assert bank.data != SAMPLE and recover(bank.with_new_headers()) == recover(SAMPLE)


def test_a_dump_of_both_banks_or_one_lost_header(recover):
    whole = recover(SAMPLE)
    for data in (SAMPLE + bytes(len(SAMPLE)), bytes(len(SAMPLE)) + SAMPLE,
                 bytes(HEADER) + SAMPLE[HEADER:], SAMPLE[:-HEADER] + bytes(HEADER)):
        assert recover(data) == whole


@pytest.mark.parametrize("seed", range(12))
def test_damage_loses_only_the_block_that_it_touches(recover, opened, seed):
    chance, bank = random.Random(seed), Bank()
    block = chance.choice(bank.ring(1))
    start, end = chance.choice(list(bank.records(block)))
    at = chance.randrange(start, end)
    if seed % 3 == 0:
        bank.data[at] ^= 1 << chance.randrange(8)
    elif seed % 3 == 1:
        bank.data[block:block + BLOCK] = bytes(BLOCK)
    else:
        bank.data[start:block + BLOCK] = chance.randbytes(block + BLOCK - start)

    def markers():
        return dict(opened("crash.pftrace", lossy=True).rows(
            "select name, cast(ts as text) from slice where name glob 'm[0-9]*'"))

    recover(SAMPLE)
    whole = markers()
    found, _ = recover(bank.data)
    left = markers()
    touched = markers_in(bank.records(block))
    assert found["damaged_blocks"] == 1 and left.items() <= whole.items()
    assert set(whole) - set(left) <= touched
    gaps = opened("crash.pftrace", lossy=True).rows(
        "select ts, dur from slice where name = 'events lost'")
    for time in (int(whole[name]) for name in set(whole) - set(left)):
        assert time < found["start_ts"] or any(0 <= time - gap.ts <= gap.dur for gap in gaps)


@pytest.mark.parametrize("count", range(8))
def test_a_reset_just_after_a_block_began_loses_none_of_the_older_ones(recover, opened, count):
    """A block begins with clocks and names, at the time of the previous block's last event."""
    bank = Bank()
    newest = bank.oldest_first(1)[-1]
    assert newest != bank.ring(1)[0]
    bank.keep_records(newest, count)
    found, _ = recover(bank.data)
    trace = opened("crash.pftrace", lossy=True)
    sealed = [record for block in bank.ring(1) if block != newest for record in bank.records(block)]
    sealed += list(bank.records(newest))[:count]
    written = markers_in(sealed)
    assert found["damaged_blocks"] == 0 and len(written) > 500
    assert set(trace.column("select name from slice where name glob 'm[0-9]*'")) == written
    assert trace.value("select max(ts + dur) from slice where name = 'events lost'") \
        <= found["end_ts"] - found["window_ns"]


@pytest.mark.parametrize("count, pid, name", [(4, None, None), (5, 157, "switcher")])
def test_a_reset_between_a_switch_and_its_threads_name(recover, opened, ringside, count, pid, name):
    """CPU 0's fourth record is the first switch to thread 157, and its fifth names that thread."""
    bank = Bank()
    oldest, *later = bank.oldest_first(0)
    bank.keep_records(oldest, count)
    for block in later:
        bank.keep_records(block, 0)
    found, _ = recover(bank.data)
    cpu, trace = found["cpus"][0], opened("crash.pftrace", lossy=True)
    assert (found["damaged_blocks"], cpu["tid"], cpu["pid"], cpu["thread"]) == (0, 157, pid, name)
    assert trace.rows("select ts, name from sched join thread using (utid) where tid = 157") \
        == [(cpu["last_ts"], name or "")]
    assert f"in {name or 'thread 157'}.\n" in ringside("recover", "box").out


def test_a_damaged_message_is_not_shown(ringside, tmp_path):
    (tmp_path / "box").write_bytes(SAMPLE.replace(b"sysrq triggered", b"sysrq Triggered"))
    said = ringside("recover", "box").out
    assert "ended in a panic" in said and "Its message is damaged" in said and "Trig" not in said


@pytest.mark.parametrize("at, value, status, message", [
    (8, FREE, 3, "nothing to recover"), (0, 0, 3, "nothing to recover"),
    (16, 2, 1, "has format 2"), (40, 1 << 30, 1, "impossible layout")])
def test_what_cannot_be_recovered(ringside, tmp_path, at, value, status, message):
    bank = Bank()
    struct.pack_into("<I", bank.data, at, value)
    (tmp_path / "box").write_bytes(bank.with_new_headers())
    assert message in ringside("recover", "box", status=status).err
    assert not (tmp_path / "crash.pftrace").exists()


def test_an_endless_input_is_refused(ringside):
    assert "larger than a black box can be" in ringside("recover", "/dev/zero", status=1).err
