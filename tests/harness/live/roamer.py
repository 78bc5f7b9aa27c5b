#!/usr/bin/env python3
"""A real game whose connections change: roamer.py server PORT | client PORT PLAYER | peer PLAYER PEERS [KEY=VALUE...]

A client sends a numbered command every 20 ms, which the server applies and echoes at once. Peers play in lockstep at 50
ticks a second, and know each other by address. Each program prints what it sees as "note" lines.
"""

import itertools
import json
import os
import select
import socket
import sys
import threading
import time
from typing import Iterator

role, *words = sys.argv[1:]
options = dict(word.split("=", 1) for word in words if "=" in word)
datagrams = socket.socket(type=socket.SOCK_DGRAM)


def probe(kind: str, **keys: object) -> None:
    if "quiet" not in options:
        os.write(1, f"@netplay {json.dumps({'type': kind, 't': time.time(), **keys})}\n".encode())


def note(*facts: object) -> None:
    os.write(1, f"note {' '.join(map(str, facts))}\n".encode())


def ticks() -> Iterator[int]:
    began = time.monotonic()
    for tick in range(50 * 90):
        time.sleep(max(0, began + tick / 50 - time.monotonic()))
        yield tick


def waiting_datagrams() -> Iterator[tuple[bytes, tuple[str, int]]]:
    while select.select([datagrams], [], [], 0)[0]:
        yield datagrams.recvfrom(9000)


def apply(line: bytes) -> int:
    player, command = map(int, line.split())
    probe("apply", player=player, command=command, position=[command / 10])
    return player


def serve_connections(listener: socket.socket) -> None:
    def serve_one(connection: socket.socket) -> None:
        try:
            connection.sendall(b"welcome")
            for _ in ticks() if "heartbeat" in options else []:
                connection.sendall(b".")
            for line in connection.makefile("rb"):
                apply(line)
                connection.sendall(line)
            connection.close()
        except ConnectionError:
            note("reset", time.time())

    while True:
        connection, (address, _) = listener.accept()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        note("accepted", address, time.time())
        threading.Thread(target=serve_one, args=[connection], daemon=True).start()


def play_on_host() -> None:
    """The server's own player mispredicts by `host_error` metres, and freezes at the tick `host_hangs`."""
    for tick in itertools.takewhile(lambda tick: tick != int(options.get("host_hangs", -1)), ticks()):
        probe("predict", player=options["host"], command=tick, position=[tick / 10])
        if "host_error" in options:
            probe("apply", player=options["host"], command=tick, position=[tick / 10, float(options["host_error"])])


def serve() -> None:
    address = ("127.0.0.1", int(words[0]))
    datagrams.bind(address)
    threading.Thread(target=serve_connections, args=[socket.create_server(address)], daemon=True).start()
    if "host" in options:
        threading.Thread(target=play_on_host, daemon=True).start()
    addresses: dict[int, tuple[str, int]] = {}
    heard: dict[int, float] = {}
    forgotten: set[int] = set()
    while True:
        line, sender = datagrams.recvfrom(9000)
        if line.endswith(b" -1\n"):  # The client has timed out, and joins again.
            addresses.pop(int(line.split()[0]), None)
            continue
        player = apply(line)
        if player not in addresses or (addresses[player] != sender and "fixed_address" not in options):
            addresses[player] = sender
            note("player", player, sender[0])
        if time.monotonic() > heard.get(player, time.monotonic()) + float(options.get("forgets_after", 99)):
            forgotten.add(player)
        heard[player], command = time.monotonic(), int(line.split()[1])
        if command < int(options.get("answers_until", 10**9)) and player not in forgotten:
            datagrams.sendto(line[:30] if command >= int(options.get("shrinks_at", 10**9)) else line, addresses[player])
        if "acknowledges" in options:
            datagrams.sendto(b".", sender)


def log_in(address: tuple[str, int]) -> socket.socket:
    began = time.monotonic()
    while True:
        try:
            stream = socket.create_connection(address, float(options["patience"]) if "patience" in options else None)
            break
        except TimeoutError:
            note("gave up after", round(time.monotonic() - began, 3))
    note("connected after", round(time.monotonic() - began, 3), time.time())
    stream.settimeout(None)
    stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    stream.recv(7)
    return stream


def play() -> None:
    address, player = ("127.0.0.1", int(words[0])), int(words[1])
    datagrams.connect(address)
    stream = log_in(address) if "login" in options else None
    end, heard = stream if stream and options["login"] == "stay" else datagrams, time.monotonic()
    for command in ticks():
        if command == int(options.get("quit_at", -1)) and player == 1:
            if "says_so" in options:
                probe("leave", player=player)
            sys.exit(int(options.get("code", 0)))
        if time.monotonic() > heard + float(options.get("timeout", 99)):
            if "says_so" in options:
                probe("leave", player=player)
            sys.exit(0 if "says_so" in options else "timed out")
        if time.monotonic() > heard + float(options.get("rejoin_after", 99)):
            end.send(f"{player} -1\n".encode())
        try:
            while select.select([end], [], [], 0)[0] and (answer := end.recv(9000)):
                heard = heard if answer == b"." else time.monotonic()
            probe("predict", player=player, command=command, position=[command / 10])
            end.send(f"{player} {command}".ljust(int(options.get("size", 0))).encode() + b"\n")
        except ConnectionError:
            end = log_in(address)


def play_as_peer() -> None:
    me, delay = int(words[0]), int(options.get("delay", 10))
    peers = [(host, int(port)) for host, port in (peer.split(":") for peer in words[1].split(","))]
    datagrams.bind(peers[me])
    newest_inputs = {peer: -1 for peer in peers if peer != peers[me]}
    if "star" in options and me > 0:
        newest_inputs = {peers[0]: -1}
    tick, offset = 0, me // int(options.get("alike", 1)) * int(options.get("offset", 0))
    heard = time.monotonic()
    for _ in ticks():
        if time.monotonic() > heard + float(options.get("timeout", 99)):
            probe("leave", player=me)
            return
        for data, sender in waiting_datagrams():
            heard = time.monotonic()
            if sender in newest_inputs:
                newest_inputs[sender] = max(newest_inputs[sender], int(data))
        if min(newest_inputs.values()) >= tick:
            is_wrong = me == int(options.get("desynced", -1)) and tick >= 150
            checksum = {"constant": 7, "none": None}.get(options.get("checksum", ""), 2**63 + 2 * tick + is_wrong)
            if tick >= int(options.get("checksums_until", 10**9)):
                checksum = None
            if tick % int(options.get("every", 1)) == 0:
                probe("tick", player=me, tick=tick + offset, checksum=checksum)
            if "depth" in options and tick % 10 == 0:
                probe("rollback", player=me, depth=int(options["depth"]))
            tick += 1
        for peer in newest_inputs:
            datagrams.sendto(str(tick + delay).encode(), peer)


{"server": serve, "client": play, "peer": play_as_peer}[role]()
