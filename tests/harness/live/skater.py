#!/usr/bin/env python3
"""A whole real game in which bugs can be planted: skater.py server PORT | client PORT PLAYER, and then [KEY=VALUE...]

Skaters gather speed while they have stamina, and turn or rest every second. A client resends each command until it is
acknowledged, and draws a circling puck. These options leave the game sound: `hz` and `snapshot_every` (its rates),
`buffer` (in seconds), `rounded` (snapshots have 2 decimals), `shoves` (the server pushes players every 3 s), `plain`
(no `fields`), `unshown` (no `shown`), `grid` (snapshots round the position to it), `held` (the server's jitter buffer,
in commands), `chat_until` (a tick) and `lulls` (no snapshots in every other second, but chat all the time). The others
plant a bug each, and are explained where they are used.
"""

import json
import math
import os
import random
import select
import socket
import sys
import time
from typing import Any, Iterator

role, port, *words = sys.argv[1:]
options = dict(word.split("=", 1) for word in words if "=" in word)
HZ = int(options.get("hz", 40))
end = socket.socket(type=socket.SOCK_DGRAM)
Skater = dict[str, Any]
AT_START: Skater = {"position": [0.0, 0.0], "velocity": [0.0, 0.0], "stamina": 100.0}


def probe(kind: str, **keys: object) -> None:
    os.write(1, f"@netplay {json.dumps({'type': kind, 't': time.time(), **keys})}\n".encode())


def probe_command(kind: str, player: int, command: int, skater: Skater) -> None:
    fields = None if "plain" in options else {"velocity": skater["velocity"], "stamina": skater["stamina"]}
    probe(kind, player=player, command=command, position=skater["position"], fields=fields)


def send(name: str, player: int, body: object, address: tuple[str, int]) -> None:
    data = json.dumps([name, player, body]).encode()
    probe("message", player=player, name=name, bytes=len(data), direction="down" if role == "server" else "up")
    end.sendto(data, address)


def ticks() -> Iterator[int]:
    began = time.monotonic()
    for tick in range(1, HZ * 200):
        time.sleep(max(0, began + tick / HZ - time.monotonic()))
        yield tick


def inbox() -> Iterator[tuple[str, int, Any, tuple[str, int]]]:
    while select.select([end], [], [], 0)[0]:
        data, sender = end.recvfrom(65000)
        name, player, body = json.loads(data)
        yield name, player, body, sender


def skate(skater: Skater, player: int, command: int) -> Skater:
    whim = random.Random(player * 1000 + command // HZ)
    angle, effort = whim.uniform(0, 7), whim.random() > 0.2
    top_speed = effort * (3 + skater["stamina"] / 40) * float(options.get("strength", 1))  # Differs on one side.
    wanted = [top_speed * math.cos(angle), top_speed * math.sin(angle)]
    velocity = [now + (goal - now) * 6 / HZ for now, goal in zip(skater["velocity"], wanted)]
    seconds = float(options.get("time_step", 1)) / HZ  # Differs on one side.
    return {"position": [at + speed * seconds for at, speed in zip(skater["position"], velocity)],
            "velocity": velocity, "stamina": min(100, max(0, skater["stamina"] + (-9 if effort else 30) / HZ))}


def serve() -> None:
    end.bind(("127.0.0.1", int(port)))
    seats: dict[int, dict[str, Any]] = {}
    for tick in ticks():
        for _, player, (commands, wanted), sender in inbox():
            if player not in seats:
                seats[player] = {"skater": AT_START, "applied": 0, "queue": [], "sent": [], "address": sender}
                for _ in range(int(options.get("level_kb", 0))):  # A whole level is sent at once.
                    send("level", player, "x" * 985, sender)
            seat = seats[player]
            seat["queue"] += [each for each in commands if each > max(seat["queue"], default=seat["applied"])]
            if wanted is not None:
                send("snapshot", player, seat["sent"][wanted], sender)
        puck = [5 * math.cos(tick / HZ), 5 * math.sin(tick / HZ)]
        probe("state", entity="puck", position=puck)
        probe("metric", name="seats", value=len(seats), unit="players")
        for player, seat in seats.items():
            if "shoves" in options and tick % (3 * HZ) == 0:
                seat["skater"] = {**seat["skater"], "velocity": [8.0, 0.0]}
            due = len(seat["queue"]) - int(options.get("held", 0))
            for _ in range(min(due, int(options.get("per_tick", 999)))):  # With 1, a queue never drains.
                seat["applied"] = seat["queue"].pop(0)
                seat["skater"] = skate(seat["skater"], player, seat["applied"])
                probe_command("apply", player, seat["applied"], seat["skater"])
            if "lulls" in options or tick < int(options.get("chat_until", 0)):
                send("chat", player, "x" * 300, seat["address"])
            if tick % int(options.get("snapshot_every", 2)) == 0 and not ("lulls" in options and tick // HZ % 2):
                digits = 2 if "rounded" in options else 20
                skater = json.loads(json.dumps(seat["skater"]), parse_float=lambda text: round(float(text), digits))
                if "grid" in options:
                    skater["position"] = [at - math.remainder(at, float(options["grid"])) for at in skater["position"]]
                seat["sent"].append([len(seat["sent"]), time.time(), puck, seat["applied"], skater])
                send("snapshot", player, seat["sent"][-1], seat["address"])


def draw(me: int, snapshots: list[Any], shown: float) -> None:
    while len(snapshots) > 2 and snapshots[1][1] <= shown:
        del snapshots[0]
    if len(snapshots) > 1 and snapshots[0][1] <= shown:
        (_, earlier, start, *_), (_, later, stop, *_) = snapshots[:2]
        share = 0 if "unblended" in options else min(1, (shown - earlier) / (later - earlier))
        position = [one + (other - one) * share for one, other in zip(start, stop)]
        probe("draw", player=me, entity="puck", position=position, shown=None if "unshown" in options else shown)


def play() -> None:
    me, skater, acknowledged, newest = int(words[0]), AT_START, 0, -1
    snapshots: list[Any] = []
    early: dict[int, Any] = {}
    least_age = math.inf
    for command in ticks():
        early.update({body[0]: body for name, _, body, _ in inbox() if name == "snapshot"})
        for number in sorted(early):
            if "reliable" in options and number > newest + 1:  # Later snapshots wait until a lost one is resent.
                break
            snapshot = early.pop(number)
            if number <= newest or command > int(options.get("deaf_from", 10**9)):  # It discards all later snapshots.
                continue
            newest, sent, _, acknowledged, truth = snapshot
            snapshots.append(snapshot)
            least_age = min(least_age, time.time() - sent)
            before = skater
            skater = {key: (before if key == options.get("forgets") else truth)[key] for key in truth}
            for again in range(max(1, acknowledged + int(options.get("replays_from", 1))), command):  # 0 or 2 is wrong.
                skater = skate(skater, me, again)
            probe("correct", player=me, to=skater["position"], **{"from": before["position"]})
        skater = skate(skater, me, command)
        probe_command("predict", me, command, skater)
        first = max(acknowledged, command - int(options.get("copies", 200))) + 1  # Few copies lose commands.
        if command % int(options.get("throttle", 10**9)) != 0:  # Every Nth packet is not sent.
            missing = newest + 1 if early else None
            send("commands", me, [list(range(first, command + 1)), missing], ("127.0.0.1", int(port)))
        draw(me, snapshots, time.time() - least_age - float(options.get("buffer", 0.3)))


serve() if role == "server" else play()
