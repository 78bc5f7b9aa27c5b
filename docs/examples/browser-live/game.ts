// The messages and the movement code that the server and the page share.
export const TICK_SECONDS = 1 / 30;
/** How long the server keeps the seat of a player that sends nothing. */
export const SEAT_SECONDS = 10;
const METRES_PER_SECOND = 5;

export interface Point {
  x: number;
  z: number;
}

export interface Command {
  seq: number;
  headingRadians: number;
}

export interface Input {
  player: number;
  commands: Command[];
}

export interface Snapshot {
  time: number;
  /** `seq` is the last command that the server has applied. */
  players: (Point & { id: number; seq: number })[];
}

export function move({ x, z }: Point, { headingRadians }: Command): Point {
  const metres = METRES_PER_SECOND * TICK_SECONDS;
  return { x: x + metres * Math.cos(headingRadians), z: z + metres * Math.sin(headingRadians) };
}

/** Calls `work` at an exact average rate. setInterval would round the period to whole milliseconds, and drift. */
export function everyTick(work: () => void, dueMillis = performance.now()): void {
  work();
  const nextMillis = dueMillis + 1000 * TICK_SECONDS;
  setTimeout(everyTick, Math.max(0, nextMillis - performance.now()), work, nextMillis);
}
