// Prints the lines that `netplay live` and `netplay measure` read. It needs no other file.

declare const console: { log(line: string): void };

/** In metres. A game on a plane may leave out an axis. */
export interface Position {
  x: number;
  y?: number;
  z?: number;
}

/** The other parts of a player's state, as in `{ velocity: [1, 0, 2], stamina: 80 }`. */
export type ProbeFields = Record<string, number | boolean | readonly number[]>;

const WORD = "@netplay ";

function print(type: string, keys: object): void {
  probe.write?.(WORD + JSON.stringify({ type, t: probe.now(), ...keys }));
}

function axes({ x, y, z }: Position): number[] {
  return [x, y ?? 0, z ?? 0];
}

export const probe = {
  /** Where lines go. Set it to undefined to turn the probes off. */
  write: ((line) => {
    console.log(line);
  }) as ((line: string) => void) | undefined,

  /** Unix time in seconds: the clock of `t` and of `shown`. */
  now: (): number => Date.now() / 1000,

  /** On a client, when it first runs a command, and not in a replay. With `fields`, netplay names the wrong one. */
  predict(player: string | number, command: number, position: Position, fields?: ProbeFields): void {
    print("predict", { player, command, position: axes(position), fields });
  },

  /** On the server, when it has run that command. Give it the same fields. */
  apply(player: string | number, command: number, position: Position, fields?: ProbeFields): void {
    print("apply", { player, command, position: axes(position), fields });
  },

  /** On a client, at each reconciliation, even one that moves nothing. */
  correct(player: string | number, from: Position, to: Position): void {
    print("correct", { player, from: axes(from), to: axes(to) });
  },

  /** Call on the server for each entity at each tick. `t` is the timestamp in that tick's snapshots, if any. */
  state(entity: string | number, position: Position, kind?: string, t?: number): void {
    print("state", { entity, position: axes(position), kind, t: t ?? probe.now() });
  },

  /** Call on a client for each remote entity in each frame. `shown` is the server time being rendered. */
  draw(player: string | number, entity: string | number, position: Position, shown?: number): void {
    print("draw", { player, entity, position: axes(position), shown });
  },

  /** On a client, or on the server for it, when its player leaves the game. */
  leave(player: string | number): void {
    print("leave", { player });
  },

  /** On a peer, for every tick, in order, once no rollback can change it. `checksum` is of the state after it. */
  tick(player: string | number, tick: number, checksum?: string | number): void {
    print("tick", { player, tick, checksum });
  },

  /** On a peer, at each rollback. `depth` is the number of ticks that it simulates again. */
  rollback(player: string | number, depth: number): void {
    print("rollback", { player, depth });
  },

  /** Where a message is sent. `direction` is "down" for one to the player, and "up" for one from it. */
  message(player: string | number, name: string, bytes: number, direction: "down" | "up"): void {
    print("message", { player, name, bytes, direction });
  },

  /** Anywhere, with a sample of a figure of your own, which rules name as game.NAME. */
  metric(name: string, value: number, unit?: string): void {
    print("metric", { name, value, unit });
  },

  /** The bot's input, if this line of standard input holds one. */
  readInput(line: string): Record<string, number | undefined> | undefined {
    if (!line.startsWith(WORD)) return undefined;
    return (JSON.parse(line.slice(WORD.length)) as { input?: Record<string, number> }).input;
  },
};
