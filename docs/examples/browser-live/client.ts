// The script of the page http://HOST:PORT/?player=PLAYER&fault=FAULT
import {
  type Command,
  everyTick,
  type Input,
  move,
  type Point,
  SEAT_SECONDS,
  type Snapshot,
  TICK_SECONDS,
} from "./game.js";
import { probe } from "./netplay/probe.js";

const BUFFER_SECONDS = 0.1;
const TIMEOUT_SECONDS = 3;
const RETRY_SECONDS = 1;
const query = new URLSearchParams(location.search);
const player = Number(query.get("player"));

let position: Point | undefined;
let unacknowledged: Command[] = [];
let seq = 0;
let snapshots: (Snapshot & { ageSeconds: number })[] = [];
let heardAt = 0;
let triedAt = 0;
let socket = connect();

function connect(): WebSocket {
  triedAt = probe.now();
  const attempt = new WebSocket(`ws://${location.host}`);
  attempt.onopen = () => {
    heardAt = probe.now();
    send(unacknowledged); // This claims the seat, and repeats what the old socket may have lost.
  };
  attempt.onmessage = ({ data }: MessageEvent<string>) => {
    heardAt = probe.now();
    receive(JSON.parse(data) as Snapshot);
  };
  return attempt;
}

function send(commands: Command[]): void {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ player, commands } satisfies Input));
}

function receive(snapshot: Snapshot): void {
  snapshots = [...snapshots.slice(-63), { ...snapshot, ageSeconds: probe.now() - snapshot.time }];
  const own = snapshot.players.find(({ id }) => id === player);
  if (!own) return;
  const before = position;
  seq = Math.max(seq, own.seq); // A reloaded page continues the command numbers of its seat.
  unacknowledged = unacknowledged.filter((command) => command.seq > own.seq);
  // A deliberate bug if FAULT is true: the client takes the server's position, and does not replay its newer commands.
  position = query.get("fault") === "true" ? own : unacknowledged.reduce<Point>(move, own);
  if (before) probe.correct(player, before, position);
}

everyTick(() => {
  // A socket stays open through an outage, so only the missing snapshots reveal one.
  const lost = socket.readyState !== WebSocket.OPEN || probe.now() - heardAt > TIMEOUT_SECONDS;
  if (lost && probe.now() - triedAt > RETRY_SECONDS) {
    socket.close();
    socket = connect();
  }
  if (!position) return;
  // A page cannot read netplay's bots from standard input, so the player steers itself in a circle.
  const command = { seq: ++seq, headingRadians: player + seq * TICK_SECONDS };
  position = move(position, command);
  unacknowledged = [...unacknowledged.slice(-SEAT_SECONDS / TICK_SECONDS), command];
  send([command]);
  probe.predict(player, command.seq, position);
});

const canvas = document.querySelector("canvas")?.getContext("2d");
const paint = ({ x, z }: Point): void => canvas?.fillRect(48 + 4 * x, 48 + 4 * z, 4, 4);

requestAnimationFrame(function draw() {
  requestAnimationFrame(draw);
  if (!position) return;
  canvas?.reset();
  paint(position);
  // Use the least age, since a mean would jump when TCP delivers a burst of late snapshots.
  const shown = probe.now() - Math.min(...snapshots.map(({ ageSeconds }) => ageSeconds)) - BUFFER_SECONDS;
  const later = snapshots.find(({ time }) => time > shown) ?? snapshots[snapshots.length - 1];
  const earlier = snapshots[Math.max(0, snapshots.indexOf(later) - 1)];
  const share = later.time > earlier.time ? Math.min(1, (shown - earlier.time) / (later.time - earlier.time)) : 1;
  for (const to of later.players.filter(({ id }) => id !== player)) {
    const from = earlier.players.find(({ id }) => id === to.id) ?? to;
    const drawn = { x: from.x + share * (to.x - from.x), z: from.z + share * (to.z - from.z) };
    paint(drawn);
    probe.draw(player, to.id, drawn, shown);
  }
});
