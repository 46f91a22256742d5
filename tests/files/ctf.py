# SPDX-License-Identifier: MIT
"""Writes small CTF traces in LTTng's shape."""
import struct
import uuid

PACKET = 4096
ORIGIN_S = 1_700_000_000
BOOT = "12345678-1234-1234-1234-123456789abc"

METADATA = """/* CTF 1.8 */
typealias integer {{ size = 8; align = 8; }} := u8;
typealias integer {{ size = 32; align = 8; }} := u32;
typealias integer {{ size = 64; align = 8; }} := u64;
typealias integer {{ size = {bits}; align = 8; signed = true; }} := word;
trace {{ major = 1; minor = 8; uuid = "{uuid}"; byte_order = {order};
    packet.header := struct {{ u32 magic; u8 uuid[16]; u32 stream_id; }}; }};
env {{ domain = "{domain}"; hostname = "board"; kernel_release = "{release}"; }};
clock {{ name = monotonic; uuid = "{boot}"; freq = 1000000000; offset = {origin};
    absolute = true; }};
typealias integer {{ size = 64; align = 8; map = clock.monotonic.value; }} := stamp;
stream {{ id = 0;
    packet.context := struct {{ stamp timestamp_begin; stamp timestamp_end; u64 content_size;
        u64 packet_size; u64 packet_seq_num; u64 events_discarded; u32 cpu_id; }};
    event.header := struct {{ u32 id; stamp timestamp; }}; {context} }};
"""


class Recording:
    """One trace. Add its events, in time order for each CPU, and then save it."""

    def __init__(self, folder, domain="kernel", release="6.1.0", order="le", bits=64, contexts=(),
                 boot=BOOT):
        self.folder, self.contexts, self.release = folder, contexts, release
        self.sign, self.word = {"le": "<", "be": ">"}[order], {32: "i", 64: "q"}[bits]
        self.uuid = uuid.uuid5(uuid.NAMESPACE_URL, str(folder))
        context = " ".join(f"{'string' if name == 'procname' else 'word'} _{name};"
                           for name in contexts)
        self.metadata = METADATA.format(
            bits=bits, uuid=self.uuid, order=order, domain=domain, release=release, boot=boot,
            origin=ORIGIN_S * 10 ** 9,
            context=f"event.context := struct {{ {context} }};" if contexts else "")
        self.ids, self.cpus = {}, {}
        self.events = []  # as they were added, for the fuzzer's seeds

    @staticmethod
    def declare(name, value):
        if isinstance(value, bytes):
            return f"u32 __{name}_length; u8 _{name}[__{name}_length];"
        return f"{'string' if isinstance(value, str) else 'word'} _{name};"

    def encode(self, value):
        if isinstance(value, bytes):
            return struct.pack(f"{self.sign}I", len(value)) + value
        return value.encode() + b"\0" if isinstance(value, str) \
            else struct.pack(self.sign + self.word, value)

    def packets(self, cpu):
        return self.cpus.setdefault(cpu, [{"body": bytearray(), "lost": 0, "serial": 0}])

    def new_packet(self, cpu, lost=0, skipped=0):
        """Begins a packet, after so many discarded events and so many missing packets."""
        last = self.packets(cpu)[-1]
        self.packets(cpu).append({"body": bytearray(), "lost": last["lost"] + lost,
                                  "serial": last["serial"] + 1 + skipped})

    def add(self, time, cpu, event, /, **fields):
        """The fields include the contexts. Each is an integer, a string or a sequence of bytes."""
        context = [fields.pop(each) for each in self.contexts]
        self.events.append((time, cpu, event, dict(zip(self.contexts, context)), fields))
        if event not in self.ids:
            self.ids[event] = len(self.ids)
            self.metadata += f"""event {{ name = "{event}"; id = {self.ids[event]}; stream_id = 0;
                fields := struct {{ {" ".join(self.declare(*each) for each in fields.items())} }};
            }};\n"""
        data = struct.pack(f"{self.sign}IQ", self.ids[event], time) + b"".join(
            map(self.encode, [*context, *fields.values()]))
        if len(self.packets(cpu)[-1]["body"]) + len(data) > PACKET - 80:
            self.new_packet(cpu)
        packet = self.packets(cpu)[-1]
        packet.setdefault("first", time)
        packet["last"] = time
        packet["body"] += data

    def switch(self, time, cpu, prev, following, state=1):
        self.add(time, cpu, "sched_switch", prev_comm=f"t{prev}", prev_tid=prev, prev_prio=20,
                 prev_state=state, next_comm=f"t{following}", next_tid=following, next_prio=-50)

    def save(self):
        self.folder.mkdir(parents=True)
        (self.folder / "metadata").write_text(self.metadata)
        for cpu, packets in self.cpus.items():
            with open(self.folder / f"channel_{cpu}", "wb") as file:
                for packet in packets:
                    body = packet["body"]
                    header = struct.pack(
                        f"{self.sign}I16sI6QI", 0xc1fc1fc1, self.uuid.bytes, 0,
                        packet["first"], packet["last"], (76 + len(body)) * 8,
                        PACKET * 8, packet["serial"], packet["lost"], cpu)
                    file.write((header + body).ljust(PACKET, b"\0"))
        return self
