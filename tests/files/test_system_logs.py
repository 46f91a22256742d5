# SPDX-License-Identifier: MIT
"""The output of dmesg and of journalctl, and files that are neither."""
import json

import pytest

EPOCH_US = 1706795100 * 10 ** 6
BOOT_ID = "0123456789abcdef0123456789abcdef"
DMESG = """[    0.000000] Linux version 6.1.0
[    1.500000] i2c i2c-1: timeout, é
               and a second line
[12345.678901] mmc0: card removed
"""
MESSAGES = [(0, "Linux version 6.1.0"), (1_500_000, "i2c i2c-1: timeout, é"),
            (1_500_000, "and a second line"), (12_345_678_901, "mmc0: card removed")]
DMESG_FORMS = {
    "plain": DMESG,
    "raw": DMESG.replace("[", "<6>["),
    "decoded": DMESG.replace("[", "kern  :info  : ["),
    "serial": ("U-Boot 2024.01\n\nStarting kernel ...\n" + DMESG).replace("\n", "\r\n"),
    "utf-16": DMESG.encode("utf-16"),
    "iso": DMESG.replace("[    0.000000]", "2024-02-01T13:45:00,000000+00:00")
                .replace("[    1.500000]", "2024-02-01T13:45:01,500000+00:00")
                .replace("[12345.678901]", "2024-02-01T18:10:45,678901+01:00"),
}


def entry(monotonic_us, message, **fields):
    return json.dumps({"__REALTIME_TIMESTAMP": str(EPOCH_US + monotonic_us), "_BOOT_ID": BOOT_ID,
                       "__MONOTONIC_TIMESTAMP": str(monotonic_us), "MESSAGE": message, **fields})


JOURNAL = "\n".join([
    entry(5_000_000, "Started", SYSLOG_IDENTIFIER="systemd", PRIORITY="6", _PID="1",
          _SYSTEMD_UNIT="init.scope"),
    entry(6_000_000, [104, 105, 27], _COMM="app",
          _SOURCE_REALTIME_TIMESTAMP=str(EPOCH_US + 5_900_000)),
    entry(7_000_000, None, SYSLOG_IDENTIFIER="kernel", PRIORITY="3")]) + "\n"


def messages(trace):
    return trace.rows("""select (ts - (select min(ts) from slice)) / 1000 as us,
        extract_arg(arg_set_id, 'debug.message') as message from slice
        where name = 'log' order by ts, id""")


@pytest.mark.parametrize("form", DMESG_FORMS)
def test_dmesg(ringside, opened, form):
    data = DMESG_FORMS[form]
    ringside("import", "-", "-o", "trace", input=data if form == "utf-16" else data.encode())
    assert messages(opened("trace")) == MESSAGES
    level = json.loads(ringside("print", "--json", "trace").out.split("\n")[0])["args"].get("level")
    assert level == ("info" if form in ("raw", "decoded") else None)


def test_the_journal(ringside, opened):
    ringside("import", "-", "-o", "trace", input=JOURNAL.encode())
    trace = opened("trace")
    assert messages(trace) == [(0, "Started"), (900_000, "hi\x1b"), (2_000_000, "...")]
    assert trace.column("select track.name from slice join track on track.id = track_id "
                        "order by ts") == ["systemd", "app", "kernel"]
    assert json.loads(ringside("print", "--json", "trace").out.split("\n")[0])["args"] == {
        "message": "Started", "level": "info", "source": "systemd", "unit": "init.scope", "pid": 1}
    assert "\x1b" not in ringside("print", "trace").out


def test_logs_that_count_from_one_boot_are_lined_up(ringside, opened):
    logs = {"journal": JOURNAL, "dmesg": "[    6.250000] kernel's own\n",
            "table": "time,name\n6.5,mine\n6.75,mine\n", "far": "time,name\n900,far\n"}
    for name, text in logs.items():
        ringside("import", "-", "-o", name, input=text.encode())
    done = ringside("merge", "dmesg", "table", "journal", "-o", "all")
    assert "count from the boot of journal" in done.err
    assert opened("all").column("select (ts - (select min(ts) from slice)) / 1000000 from slice "
                                "order by ts") == [0, 900, 1250, 1500, 1750, 2000]
    assert "far has no wall clock" in ringside("merge", "journal", "far", "-o", "x", status=1).err


FOREIGN = [(b"PERFILE2\x68\0\0\0", "perf.data"), (b"# tracer: nop\n#\n", "trace-cmd extract"),
           (b'{"traceEvents": []}', "Chrome's JSON"), (b"LPKSHHRH\0", "journalctl --file"),
           (b"Feb  1 13:45:00 board kernel: hello\n", "journalctl -o json"),
           (b"[Thu Feb  1 13:45:00 2024] hello\n", "plain 'dmesg'"),
           (b'execve("/bin/ls", ["ls"], 0x7ffc) = 0\n', "strace")]


@pytest.mark.parametrize("data, words", FOREIGN, ids=[words for _, words in FOREIGN])
def test_a_known_format_is_named(ringside, tmp_path, data, words):
    (tmp_path / "file").write_bytes(data)
    assert words in ringside("import", "file", "-o", "trace", status=1).err
    assert words in ringside("report", "file", status=1).err
    assert not (tmp_path / "trace").exists()
