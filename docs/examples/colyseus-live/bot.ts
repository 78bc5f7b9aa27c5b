// usage: node dist/bot.js HOST PORT PLAYER FAULT
import { createInterface } from "node:readline";
import { Client } from "@colyseus/sdk";
import { type Command, every, move, type Point, State, TICK_SECONDS } from "./game.js";
import { probe } from "./netplay/probe.js";

const BUFFER_SECONDS = 0.1;
const [host, port, number, fault] = process.argv.slice(2);
const player = Number(number);

let input: Record<string, number | undefined> = {};
createInterface({ input: process.stdin }).on("line", (line) => (input = probe.readInput(line) ?? input));

const room = await new Client(`ws://${host}:${port}`).joinOrCreate<State>("arena", { player }, State);
room.onLeave(() => process.exit(1));

let position: Point = { x: 0, z: 0 };
let unacknowledged: Command[] = [];
let seq = 0;
every(TICK_SECONDS, () => {
  const command = { seq: ++seq, x: input.move_x ?? 0, z: input.move_z ?? 0 };
  position = move(position, command);
  unacknowledged.push(command);
  room.send("move", command);
  probe.predict(player, command.seq, position);
});

const snapshots: { time: number; others: Map<string, Point> }[] = [];
/** How old a state patch is when it arrives, as a moving average. */
let behindSeconds: number | undefined;

room.onStateChange((state) => {
  const own = state.players.get(room.sessionId);
  if (!own) return;
  const before = position;
  unacknowledged = unacknowledged.filter((command) => command.seq > own.seq);
  position = { x: own.x, z: own.z };
  // A deliberate bug if FAULT is true: the client takes the server's position, and does not replay its newer commands.
  if (fault !== "true") position = unacknowledged.reduce(move, position);
  probe.correct(player, before, position);

  const others = [...state.players].filter(([id]) => id !== room.sessionId);
  snapshots.push({ time: state.time, others: new Map(others.map(([id, { x, z }]) => [id, { x, z }])) });
  if (snapshots.length > 64) snapshots.shift();
  const behind = probe.now() - state.time;
  behindSeconds = behindSeconds === undefined ? behind : behindSeconds + 0.1 * (behind - behindSeconds);
});

every(1 / 60, () => {
  if (behindSeconds === undefined) return;
  const shown = probe.now() - behindSeconds - BUFFER_SECONDS;
  const later = snapshots.find(({ time }) => time > shown) ?? snapshots[snapshots.length - 1];
  const earlier = snapshots[Math.max(0, snapshots.indexOf(later) - 1)];
  const share = later.time > earlier.time ? Math.min(1, (shown - earlier.time) / (later.time - earlier.time)) : 1;
  for (const [id, to] of later.others) {
    const from = earlier.others.get(id) ?? to;
    probe.draw(player, id, { x: from.x + share * (to.x - from.x), z: from.z + share * (to.z - from.z) }, shown);
  }
});
