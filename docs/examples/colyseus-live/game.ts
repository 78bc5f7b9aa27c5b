// The state and the movement code that the server and the clients share.
import { schema, type SchemaType } from "@colyseus/schema";

export const TICK_SECONDS = 1 / 30;
const SPEED = 5;
const WALL = 20;

export interface Point {
  x: number;
  z: number;
}

export interface Command {
  seq: number;
  x: number;
  z: number;
}

export const Player = schema({ x: "float32", z: "float32", seq: "uint32" }, "Player");
export const State = schema({ time: "float64", players: { map: Player } }, "State");
export type State = SchemaType<typeof State>;

/** Rounds to float32, as the state is sent, so that a client's replay ends at exactly the server's position. */
export function move(from: Point, command: Command): Point {
  const along = (at: number, push: number): number =>
    Math.fround(Math.max(-WALL, Math.min(WALL, at + Math.max(-1, Math.min(1, push)) * SPEED * TICK_SECONDS)));
  return { x: along(from.x, command.x), z: along(from.z, command.z) };
}

/** Calls `work` at an exact average rate. setInterval would round the period to whole milliseconds, and drift. */
export function every(seconds: number, work: () => void): void {
  let dueMillis = performance.now();
  const run = (): void => {
    work();
    dueMillis += 1000 * seconds;
    setTimeout(run, Math.max(0, dueMillis - performance.now()));
  };
  run();
}
