"""Hosts on one Linux machine, each in a network namespace of its own. It needs root and iproute2.

They are joined only to each other, by a switch that holds every frame for a given time. It is a
process, since some kernels lack netem. Run as a script, this file is that switch.
"""

import os
import select
import socket
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

# With the option that keeps a header, a frame of 64 KiB passes whole and with its checksum undone.
_SOL_PACKET, _PACKET_VNET_HDR, _HEADER_BYTES, _EVERY_PROTOCOL, _FORCE_BUFFER = 263, 15, 10, 3, 33


def address_of(host: int) -> str:
    return f"10.0.0.{host + 1}"


class Network:
    """Starts programs on the hosts, and ends them when it closes."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack

    def space(self, host: int | str) -> str:
        return f"hornbeam-{os.getpid()}-{host}"

    def start(self, host: int | str, *arguments: Any, **options: Any) -> subprocess.Popen:
        command = ["ip", "netns", "exec", self.space(host), sys.executable, *map(str, arguments)]
        process = self._stack.enter_context(subprocess.Popen(command, **options))
        self._stack.callback(process.kill)
        return process


def _ip(command: str) -> None:
    subprocess.run(["ip", *command.split()], check=True)


@contextmanager
def network(hosts: int, delay: float) -> Iterator[Network]:
    """Makes the hosts, between which a frame takes `delay` seconds each way."""
    with ExitStack() as stack:
        made = Network(stack)
        for host in ("switch", *range(hosts)):
            _ip(f"netns add {made.space(host)}")
            stack.callback(_ip, f"netns delete {made.space(host)}")
        for host in range(hosts):
            own, switch = made.space(host), made.space("switch")
            card = f"name eth0 address 02:00:00:00:00:{host:02x}"
            _ip(f"-n {own} link add {card} type veth peer name port{host} netns {switch}")
            _ip(f"-n {own} address add {address_of(host)}/24 dev eth0")
            for space, name in ((own, "lo"), (own, "eth0"), (switch, f"port{host}")):
                _ip(f"-n {space} link set {name} up")
        made.start("switch", __file__, hosts, delay)
        yield made


def _open_port(number: int) -> socket.socket:
    port = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(_EVERY_PROTOCOL))
    port.setsockopt(_SOL_PACKET, _PACKET_VNET_HDR, 1)
    port.setsockopt(socket.SOL_SOCKET, _FORCE_BUFFER, 2**26)
    port.bind((f"port{number}", 0))
    return port


def _switch(ports: Sequence[socket.socket], delay: float) -> None:
    held: deque[tuple[float, socket.socket, bytes]] = deque()
    while True:
        wait = max(held[0][0] - time.perf_counter(), 0) if held else None
        for source in select.select(ports, [], [], wait)[0]:
            frame = source.recv(2**17)
            first, *_, last = frame[_HEADER_BYTES : _HEADER_BYTES + 6]
            targets = [each for each in ports if each is not source] if first & 1 else [ports[last]]
            held.extend((time.perf_counter() + delay, each, frame) for each in targets)
        while held and held[0][0] <= time.perf_counter():
            _, target, frame = held.popleft()
            target.send(frame)


if __name__ == "__main__":
    _switch(list(map(_open_port, range(int(sys.argv[1])))), float(sys.argv[2]))
