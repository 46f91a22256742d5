# SPDX-License-Identifier: MIT
"""Logs as people save them."""
import json
import os

import pytest

EPOCH = 1706795100  # 2024-02-01T13:45:00Z
CLEAN = """time,name,duration,track,value,flow,user
1706795100.5,"GET /é, b",0.25,web,,7,ann
1706795100.6,query,0.125,db,,7,
1706795100.55,overlap,1,web,,,
1706795101,queue,,,2.5,,
1706795102,restart,,web,,,
"""
SLICES = [(500, 250, "GET /é, b", "web"), (550, 1000, "overlap", "web"), (600, 125, "query", "db"),
          (2000, 0, "restart", "web")]


def as_json(text):
    return "".join(json.dumps(row) + "\n" for row in [
        {"Time": EPOCH + 0.5, "name": "GET /é, b", "duration": 0.25, "track": "web", "flow": 7,
         "user": "ann"},
        {"time": "2024-02-01T14:45:00.6+01:00", "name": "query", "duration_ms": 125, "track": "db",
         "flow_id": "0x7", "value": None},
        {"ts": EPOCH * 1000 + 550, "name": "overlap", "dur": "1s", "track": "web"},
        {"time": (EPOCH + 1) * 10 ** 9, "name": "queue", "value": 2.5},
        {"timestamp": EPOCH + 2, "message": "restart", "track": "web"}])


def european(text):
    return text.replace(",", ";").replace(".", ",").replace("; b", ", b")


def dated(form):
    return lambda text: text.replace("1706795100", f"{form}00").replace(
        "1706795101", f"{form}01").replace("1706795102", f"{form}02")


FORMS = {
    "clean": str, "json": as_json, "european": european,
    "tabs": lambda text: text.replace(",", "\t").replace("\t b", ", b"),
    "crlf": lambda text: text.replace("\n", "\r\n"), "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text, "json-bom": lambda text: "\ufeff" + as_json(text) + "\r\n",
    "utf-16": lambda text: text.encode("utf-16"), "windows": lambda text: text.encode("cp1252"),
    "title": lambda text: 'Export of 5" disks\n,,,\n\n' + text + ",,,,,,\n\n",
    "headings": lambda text: text.replace("time,name,duration", ' TIME , "Name",Duration (s)'),
    "repeated": lambda text: text.replace("1706795101", CLEAN.split()[0] + "\n1706795101"),
    "iso": dated("2024-02-01T13:45:"), "spaced": dated("2024/02/01 13:45:"),
    "date-column": lambda text: dated("2024-02-01,13:45:")(text).replace("time,", "date,time,"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_like_the_clean_one(ringside, opened, tmp_path, form):
    data = FORMS[form](CLEAN)
    (tmp_path / "log").write_bytes(data if isinstance(data, bytes) else data.encode())
    ringside("import", "log", "-o", "trace", env={**os.environ, "TZ": "UTC"})
    trace = opened("trace")
    assert [tuple(row) for row in trace.rows(f"""
        select ts - {EPOCH * 10 ** 9}, dur, slice.name, track.name from slice
        join track on track.id = track_id order by ts""")] == [
        (start * 10 ** 6, length * 10 ** 6, *rest) for start, length, *rest in SLICES]
    assert trace.rows("select ts, value from counter") == [((EPOCH + 1) * 10 ** 9, 2.5)]
    assert trace.value("select count(*) from flow") == 1
    assert trace.column("select string_value from args where key = 'debug.user'") == ["ann"]


# Each is a slice of 90 s, from half a second after EPOCH.
RARE_FORMS = [
    "time,name,duration,flow\n2024-02-01 01:45:00.5 PM UTC,a,1m30s,order-7\n",
    "time;name;duration_ms\n2024-02-01T08:45:00,5-0500;a;90 000\n",
    'time|name|duration\n# a comment\n1,706,795,100.5|"a ""b""\nc"|9e1\n',
    '{"time": 1706795100.5, "name": "a", "dur": "90 seconds", "tags": ["x", {"y": true}]}\n',
    "start,end,name\n1706795100.5,1706795190.5,a\n",
    "Date (UTC),Start,End,Name\n2024-02-01,13:45:00.5,13:46:30.5,a\n",
    'Time (UTC),name,duration\n2024-02-01 13:45:00.5,a""b,90s\n',
    "id,start_ms,end,name\n#7,1706795100500,1706795190500,a\n",
]


@pytest.mark.parametrize("text", RARE_FORMS, ids=range(len(RARE_FORMS)))
def test_rarer_times_and_durations(ringside, opened, text):
    ringside("import", "-", "-o", "trace", input=text.encode(),
             env={**os.environ, "TZ": "CET-1"})
    assert opened("trace").rows("select ts, dur from slice") == [
        (EPOCH * 10 ** 9 + 5 * 10 ** 8, 90 * 10 ** 9)]


MISTAKES = [
    ("time,name\n01/02/2024 10:00,a\n", ["line 2", "either way round"]),
    ('time,name,value\n1,a,1\n\n2,a,"1,234"\n', ["line 4", "comma may be"]),
    ("time;name;value\n1;a;1,5\n2;a;1.234\n", ["line 3", "point may be"]),
    ("time,name\n2024-02-30T10:00:00Z,a\n", ["line 2", "not a time"]),
    ("time,name\n1.7068E+09,a\n", ["line 2", "lost its last digits"]),
    ("time,name\n1706795100,a\n5,b\n", ["line 3", "not from the epoch"]),
    ("time,name\n1,a,b\n", ["line 2", "3 cells"]), ('time,name\n1,"a\n2,b\n', ["line 2", "quote"]),
    ("time,name,duration\n1,a,-1\n", ["line 2", "not a duration"]),
    ("time,name,Name\n1,a,b\n", ["both 'name' and 'Name'"]), ("time,name\n1,\n", ["no name"]),
    ("when,what\n1,a\n", ["no header"]), ("time,name\n", ["no rows"]), ("", ["no header"]),
    ('{"time": 1, "name": "a"}\n{"time": }\n', ["line 2", "one JSON object"]),
    ('[{"time": 1, "name": "a"}]', ["jq -c"]), ("time,name\n\x1b[2J,a\n", ["\\x1b[2J"]),
    ("time,name\n1," + "x" * (2 << 20), ["limit of 1 MiB"]), ("\0\1", ["not text"]),
    ("start,end,name\n5,4,a\n", ["line 2", "before the start"]),
    ("time,name\n5,a\n123456789012,b\n", ["line 3", "time_ms"]),
    ("time,name\n13.02.2024 10:00,a\n02.14.2024 10:00,b\n", ["line 3", "not a time"]),
    ("time,name\n17067", ["line 2", "no name"]),
]


@pytest.mark.parametrize("text, words", MISTAKES,
                         ids=lambda each: each[-1] if isinstance(each, list) else "")
def test_what_is_wrong_or_ambiguous_is_named(ringside, tmp_path, text, words):
    (tmp_path / "log").write_text(text)
    error = ringside("import", "log", "-o", "trace", status=1).err
    assert [word for word in words if word not in error] == [], error
    assert not (tmp_path / "trace").exists()


def test_a_guess_is_said_and_can_be_overruled(ringside):
    log = b"time,name,duration\n2024-02-01 13:45:00,a,5\n"
    for options, zone, start, length in ([], "UTC", EPOCH, 5 * 10 ** 9), \
            (["--unit", "ms"], "EET-2", EPOCH - 7200, 5 * 10 ** 6):
        done = ringside("import", "-", "-o", "trace", *options, input=log,
                        env={**os.environ, "TZ": zone})
        assert "line 2: the time has no zone" in done.err
        assert ("the duration has no unit" in done.err) == (not options)
        [request] = json.loads(ringside("report", "requests", "--json", "trace").out)
        assert (request["ts"], request["total_ns"]) == (start * 10 ** 9, length)


def test_a_value_that_is_no_number_is_kept_and_said(ringside):
    log = b"time,name,value\n1,depth,4\n2,depth,about 5\n3,depth,#DIV/0!\n"
    said = ringside("import", "-", "-o", "trace", input=log).err
    assert said.count("is no number") == 1 and "line 3" in said
    assert "about 5" in ringside("print", "trace").out


def imported(ringside, log, *options):
    """Returns the time and name of each row, and the warnings."""
    said = ringside("import", "-", "-o", "trace", *options, env={**os.environ, "TZ": "UTC"},
                    input=log if isinstance(log, bytes) else log.encode()).err
    rows = map(json.loads, ringside("print", "--json", "trace").out.splitlines())
    return ([(row["ts"] / 10 ** 9, row["name"]) for row in rows],
            [line for line in said.splitlines() if "warning" in line])


# Each has its rows, and the words of its one warning. A log without dates starts at 1 s.
WARNED_OF = [
    ('time,name\n1,"a\n2,b\n3,c"\n4,d\n', [(2, "a\n2,b\n3,c"), (5, "d")], "line 2: a quote"),
    ("1,a\ntime,name\n2,b\n", [(3, "b")], "line 1: this is above the header"),
    ("time,name\n#VALUE!,a\n# a note\n2,b\n", [(3, "b")], "line 2: this starts with '#'"),
    ('{"time": 1, "name": "a"}\n{"time": 2, "na', [(2, "a")], "line 2: the last line"),
    ("time,name\n1,a\n2", [(2, "a")], "line 3: the last line"),
    ('time,name\n1,a\n2,"b', [(2, "a")], "line 3: the last line"),
    (f"name,time\na,{EPOCH}\nb,17067", [(EPOCH, "a")], "line 3: the last line"),
    ("time,name\n500000000000,a\n1500000000000,b\n", [(501, "a"), (1501, "b")], "as nanoseconds"),
    ("time,name\n4000000000000,a\n", [(4 * 10 ** 9, "a")], "in the future"),
    (b"time,name\n1,a\x81\xe9\n2,\xe8\n", [(2, "a\ufffdé"), (3, "è")], "give --encoding"),
]


@pytest.mark.parametrize("log, rows, words", WARNED_OF, ids=range(len(WARNED_OF)))
def test_no_row_vanishes_or_is_guessed_in_silence(ringside, log, rows, words):
    found, [warning] = imported(ringside, log)
    assert found == rows and words in warning


@pytest.mark.parametrize("encoding, name", [
    ("windows-1251", "Насос"), ("shift_jis", "ポンプ"), ("iso-2022-jp", "ポンプ"), ("utf-32", "泵")])
def test_an_encoding_is_converted_before_the_cells_are_split(ringside, encoding, name):
    """In Shift JIS, the second byte of the first letter is a bar."""
    log = f"time|name\n1|{name}\n".encode(encoding)
    assert imported(ringside, log, "--encoding", encoding) == ([(2, name)], [])


def test_an_encoding_that_is_wrong_or_unknown(ringside):
    for encoding, words in ("utf-8", "at byte 12"), ("klingon", "iconv -l"):
        assert words in ringside("import", "-", "-o", "trace", "--encoding", encoding,
                                 input=b"time,name\n1,\xff\n", status=1).err


def test_the_unit_is_only_that_of_durations(ringside):
    assert imported(ringside, "time,name,duration\n10,a,250\n12.5,b,250\n", "--unit", "ms") \
        == ([(11, "a"), (11.25, "a"), (13.5, "b"), (13.75, "b")], [])


def test_an_object_is_no_name(ringside):
    log = '{"time": 1, "name": null, "event": {"duration": 42}, "message": "done"}\n'
    assert imported(ringside, log) == ([(2, "done")], [])


@pytest.mark.parametrize("first, second", [("01.02.2024", "13.02.2024"), ("2/1/2024", "2/13/2024")])
def test_one_date_shows_the_order_of_all(ringside, first, second):
    log = f"time_utc,name\n{first} 13:45,a\n{second} 13:45,b\n"
    assert imported(ringside, log) == ([(EPOCH, "a"), (EPOCH + 12 * 86400, "b")], [])
