// Turns netplay's calls into calls on a game's worlds.

import type { GameCallbacks, Seen, View } from "./callbacks.js";
import { Kind } from "./entities.js";
import { Group, readVec3 } from "./fields.js";
import { Ask, ask, type AskFunction, Call, FIRST_VALUE, link, shared, sharedBytes, VERSION } from "./link.js";
import { listUndeclaredMembers } from "./undeclared.js";

/** Node provides this. It is declared here so that a game's project does not need Node's type definitions. */
declare const TextEncoder: new () => { encodeInto(text: string, bytes: Uint8Array): { written: number } };

type AnyGame = GameCallbacks<object, object>;

const MEMORY_VALUES = 16;
const SEEN_VALUES = 5;
/** The optional methods, in the order of the bits that tell netplay which of them a game has. */
const OPTIONAL_CALLS = ["step", "saveWorld", "loadWorld"] as const;
const HAS_LIST_UNDECLARED = 8;

let beingMade: World | undefined;

export function worldBeingMade(): World {
  if (beingMade === undefined)
    throw new Error("only netplay makes a Game, and a Game must declare everything while it is constructed");
  return beingMade;
}

export class World {
  readonly seed = shared[2];
  readonly playerCount = shared[3];
  readonly isHost = shared[4] !== 0;
  readonly tickSeconds = shared[5];
  readonly kinds = [new Kind<unknown>(true)];
  readonly bots: ((view: View<unknown>, input: object) => void)[] = [];
  metricCount = 0;
  effectCount = 0;
  readonly game: AnyGame;
  private readonly input: Group<object>;

  constructor(GameClass: new () => AnyGame) {
    try {
      // eslint-disable-next-line @typescript-eslint/no-this-alias -- a game's constructor takes no arguments.
      beingMade = this;
      this.game = new GameClass();
    } finally {
      beingMade = undefined;
    }
    // netplay does not await, so code after an `await` would never run, and its exceptions would be lost.
    for (const name of ["applyInput", "addPlayer", "removePlayer", "hit", ...OPTIONAL_CALLS] as const)
      if (this.game[name]?.constructor.name === "AsyncFunction") throw new TypeError(`${name} cannot be async`);
    const { player, playerKind } = this.game;
    this.kinds[0].define(playerKind.name ?? "player", new Group(player, "player"), {
      ...playerKind,
      count: this.playerCount,
    });
    this.input = new Group(this.game.input, "input");
    this.input.declare(Ask.Input);
    for (const kind of this.kinds) kind.declare();
  }

  answer(code: Call, first: number, second: number): void {
    const { game, kinds } = this;
    switch (code) {
      case Call.Save:
        shared[0] = kinds[first].save(second);
        break;
      case Call.Restore:
        kinds[first].restore(second);
        break;
      case Call.ApplyInput:
        game.applyInput(this.player(first), this.input.read(shared, FIRST_VALUE), first);
        break;
      case Call.Step:
        game.step?.();
        break;
      case Call.Remove:
        kinds[first].remove(second);
        break;
      case Call.AddPlayer:
        kinds[0].spawn(first);
        game.addPlayer?.(this.player(first), first);
        break;
      case Call.RemovePlayer:
        game.removePlayer?.(this.player(first), first);
        kinds[0].remove(first);
        break;
      case Call.Hit:
        game.hit?.(shared[4], kinds[first].name, second, readVec3(shared, 5));
        break;
      case Call.SaveWorld:
        this.saveWorld();
        break;
      case Call.LoadWorld:
        game.loadWorld?.(sharedBytes.slice(0, first));
        break;
      case Call.ListUndeclared:
        shared[0] = new TextEncoder().encodeInto(listUndeclaredMembers(game, kinds, this), sharedBytes).written;
        break;
      default:
        game.dispose?.();
    }
  }

  think(): void {
    const [, bot, index, seed, seconds, seenCount] = shared;
    const { fields } = this.kinds[0];
    const memory = shared.slice(FIRST_VALUE, FIRST_VALUE + MEMORY_VALUES);
    const player = fields.read(shared, FIRST_VALUE + MEMORY_VALUES);
    const seen: Seen[] = [];
    for (let at = FIRST_VALUE + MEMORY_VALUES + fields.count; seen.length < seenCount; at += SEEN_VALUES)
      seen.push({
        kind: this.kinds.at(shared[at])?.name ?? "",
        index: shared[at + 1],
        position: readVec3(shared, at + 2),
      });
    const input = this.input.blank();
    this.bots[bot]({ player, index, seen, seconds, seed, memory }, input);
    shared.set(memory, FIRST_VALUE);
    this.input.write(input, shared, FIRST_VALUE + MEMORY_VALUES);
  }

  private saveWorld(): void {
    const bytes = this.game.saveWorld?.();
    if (!(bytes instanceof Uint8Array) || bytes.length > sharedBytes.length)
      throw new TypeError("saveWorld must give a Uint8Array of under 8 MB");
    sharedBytes.set(bytes);
    shared[0] = bytes.length;
  }

  private player(index: number): object {
    const player = this.kinds[0].get(index);
    if (player === undefined) throw new Error(`the game has removed player ${String(index)}; only netplay may do that`);
    return player as object;
  }
}

export function connect(
  GameClass: new () => AnyGame,
  askNetplay: AskFunction,
): { shared: Float64Array; call: () => void } {
  const worlds: World[] = [];
  let newest: World;
  function call(): void {
    try {
      // eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- netplay sends no other number.
      const code = shared[0] as Call;
      const number = shared[1];
      if (code === Call.Think) {
        newest.think();
      } else if (code === Call.Create) {
        newest = worlds[number] = new World(GameClass);
        shared[0] = OPTIONAL_CALLS.reduce((bits, name, bit) => bits | (newest.game[name] ? 1 << bit : 0), 0);
        shared[0] += HAS_LIST_UNDECLARED;
      } else {
        worlds[number].answer(code, shared[2], shared[3]);
      }
    } catch (error) {
      if (error instanceof Error) ask(Ask.Throw, [], String(error), error.stack);
      else ask(Ask.Throw, [], JSON.stringify(error));
    }
  }
  link(askNetplay);
  shared[0] = VERSION;
  return { shared, call };
}
