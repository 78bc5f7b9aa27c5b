// usage: node dist/server.js PORT
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { type WebSocket, WebSocketServer } from "ws";
import { everyTick, type Input, move, type Point, SEAT_SECONDS, type Snapshot } from "./game.js";
import { probe } from "./netplay/probe.js";

// A request can only choose from these files, so its path never reaches the file system.
const PAGE = '<!doctype html><canvas width="100" height="100"></canvas><script type="module" src="client.js"></script>';
const files = new Map([["/", { type: "text/html", body: PAGE }]]);
for (const path of ["/client.js", "/game.js", "/netplay/probe.js"]) {
  files.set(path, { type: "text/javascript", body: readFileSync(new URL(`.${path}`, import.meta.url), "utf8") });
}
const server = createServer((request, response) => {
  const file = files.get(request.url?.split("?")[0] ?? "");
  response.writeHead(file ? 200 : 404, { "content-type": file?.type ?? "text/plain" }).end(file?.body);
}).listen(Number(process.argv[2]), "127.0.0.1");

const seats = new Map<number, { socket: WebSocket; heardAt: number; position: Point; seq: number }>();

// A message claims the seat, and a handshake does not. After an outage, the handshake of an attempt that the client
// has given up can arrive last, and it must not replace the socket that works.
function receive(socket: WebSocket, { player, commands }: Input): void {
  if (!Number.isInteger(player) || !commands.every((c) => Number.isInteger(c.seq) && Number.isFinite(c.headingRadians)))
    throw new TypeError("The message is malformed.");
  const seat = seats.get(player) ?? { socket, heardAt: 0, position: { x: 0, z: 0 }, seq: 0 };
  if (seat.socket !== socket) seat.socket.terminate();
  seats.set(player, Object.assign(seat, { socket, heardAt: probe.now() }));
  for (const command of commands) {
    if (command.seq <= seat.seq) continue; // A client that reconnects may repeat commands.
    seat.position = move(seat.position, command);
    seat.seq = command.seq;
    probe.apply(player, command.seq, seat.position);
  }
}

new WebSocketServer({ server }).on("connection", (socket) => {
  socket.on("error", console.error).on("message", (data: Buffer) => {
    try {
      if (socket.readyState === socket.OPEN) receive(socket, JSON.parse(data.toString()) as Input);
    } catch (error) {
      console.error(error);
      socket.terminate();
    }
  });
});

everyTick(() => {
  const snapshot: Snapshot = { time: probe.now(), players: [] };
  for (const [id, { socket, heardAt, position, seq }] of seats) {
    if (snapshot.time - heardAt > SEAT_SECONDS) {
      socket.terminate();
      seats.delete(id);
    } else {
      snapshot.players.push({ id, seq, ...position });
      probe.state(id, position, "player", snapshot.time);
    }
  }
  for (const { socket } of seats.values()) socket.send(JSON.stringify(snapshot));
});
