import { connect, type World, worldBeingMade } from "./bridge.js";
import { GameCallbacks, type View } from "./callbacks.js";
import { type Entities, Kind, type KindOptions } from "./entities.js";
import { Group, type Layout, type Vec3 } from "./fields.js";
import { Ask, ask, type AskFunction, shared } from "./link.js";

export interface SettingOptions {
  /** With a unit, a scenario may write values such as "25cm" or "200ms". */
  unit?: "m" | "m/s" | "s";
  /** Give both `min` and `max`, or neither. */
  min?: number;
  max?: number;
  help?: string;
}

/**
 * One world of a game: netplay creates one for the host and one for each client. Declare settings, kinds, metrics,
 * effects and bots in its properties. All state that changes must be in a field of an entity. Lengths are metres, times
 * are seconds, and y is up.
 */
export abstract class Game<Player extends object, Input extends object> extends GameCallbacks<Player, Input> {
  private readonly netplayWorld: World = worldBeingMade();
  readonly isHost: boolean = this.netplayWorld.isHost;
  /** The same for every world of a run. */
  readonly seed: number = this.netplayWorld.seed;
  readonly playerCount: number = this.netplayWorld.playerCount;
  readonly tickSeconds: number = this.netplayWorld.tickSeconds;
  /** A client's world has only its own player, unless players are predicted. */
  readonly players = this.netplayWorld.kinds[0] as unknown as Entities<Player>;

  /** Declares a key of the scenario's `game` object, and returns its value. */
  protected setting(name: string, fallback: number, options?: SettingOptions): number;
  protected setting(name: string, fallback: boolean, options?: Pick<SettingOptions, "help">): boolean;
  protected setting(name: string, fallback: string): string;
  protected setting(name: string, fallback: number | boolean | string, options: SettingOptions = {}): unknown {
    if (typeof fallback === "string") return ask(Ask.TextSetting, [], name, fallback);
    const isFlag = typeof fallback === "boolean";
    const unit = isFlag ? 1 : [undefined, "flag", "m", "m/s", "s"].indexOf(options.unit);
    ask(Ask.Setting, [unit, Number(fallback), options.min ?? 0, options.max ?? 0], name, options.help);
    return isFlag ? shared[0] !== 0 : shared[0];
  }

  /** Declares a kind of entity. Only the host may spawn them; a client receives copies if the kind is predicted. */
  protected kind<T extends object>(name: string, layout: Layout<T>, options: KindOptions = {}): Entities<T> {
    const kind = new Kind<T>(this.isHost).define(name, new Group(layout, name), options);
    worldBeingMade().kinds.push(kind as Kind<unknown>);
    return kind;
  }

  /** Declares the metric `game.NAME`, and returns a function that adds a sample. Only the host's samples count. */
  protected metric(name: string, unit = ""): (value: number) => void {
    const number = worldBeingMade().metricCount++;
    ask(Ask.Metric, [], name, unit);
    return (value) => {
      if (this.isHost) ask(Ask.Measure, [number, value]);
    };
  }

  /** Declares a one-time effect such as a sound. Call the result in `applyInput`; it returns false during a replay. */
  protected effect(name: string): () => boolean {
    const number = worldBeingMade().effectCount++;
    ask(Ask.Effect, [], name);
    return () => {
      ask(Ask.PlayEffect, [number]);
      return shared[0] !== 0;
    };
  }

  /** Declares a behavior for the scenario's bots. `think` fills in a zeroed input, and must use only its view. */
  protected bot(name: string, think: (view: View<Player>, input: Input) => void): string {
    worldBeingMade().bots.push(think as World["bots"][number]);
    ask(Ask.Bot, [], name);
    return name;
  }

  /**
   * Fires a ray, and calls `hit` if the host confirms one. Call only in `applyInput`, while a `shoots` input is set.
   */
  protected shoot(origin: Vec3, direction: Vec3, range: number): void {
    ask(Ask.Shoot, [origin.x, origin.y, origin.z, direction.x, direction.y, direction.z, range]);
  }

  /** @internal */
  static connectToNetplay(this: new () => Game<object, object>, askNetplay: AskFunction): ReturnType<typeof connect> {
    return connect(this, askNetplay);
  }
}
