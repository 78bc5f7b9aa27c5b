import type { KindOptions } from "./entities.js";
import type { Layout, Vec3 } from "./fields.js";

/** An entity as a client draws it. */
export interface Seen {
  /** The kind's name, or "" for a kind that the scenario declares. */
  kind: string;
  index: number;
  position: Vec3;
}

/** Everything that a bot may use to choose its input. */
export interface View<Player> {
  /** The predicted state of the bot's own player. */
  player: Player;
  index: number;
  seen: Seen[];
  /** The time since the warm-up began. */
  seconds: number;
  /** A seed that is unique to this bot, and the same in every call. */
  seed: number;
  /** 16 numbers, zero at first, that persist between calls for the bot's own use. */
  memory: Float64Array;
}

/** The members that a game defines and netplay uses. A game extends `Game`, which inherits them. */
export abstract class GameCallbacks<Player extends object, Input extends object> {
  abstract readonly input: Layout<Input>;
  /** The fields of a player's state, which must include a `position`. */
  abstract readonly player: Layout<Player>;
  /** The name of the players' kind in results, and its options. */
  readonly playerKind: Omit<KindOptions, "count"> & { name?: string } = {};

  /** Applies one command (one tick of input) to a player. In one tick the host may apply none, one or several. */
  abstract applyInput(player: Player, input: Input, index: number): void;
  /** Sets up a player who has joined. All of the player's fields start at zero. */
  addPlayer?(player: Player, index: number): void;
  removePlayer?(player: Player, index: number): void;
  /** Simulates the rest of a tick, after the commands. A client calls it once after each command. */
  step?(): void;
  /** Called on the host when a shot has hit a lag-compensated entity. */
  hit?(shooter: number, kind: string, index: number, direction: Vec3): void;
  /** For rollback, with `loadWorld`: returns state outside the declared fields, such as a physics engine's contacts. */
  saveWorld?(): Uint8Array;
  /** A rollback restores every field, and then calls this with bytes from this world's `saveWorld`. */
  loadWorld?(bytes: Uint8Array): void;
  /** Called when netplay no longer needs this world. */
  dispose?(): void;
}
