import { Group } from "./fields.js";
import { Ask, ask, FIRST_VALUE, shared } from "./link.js";

export interface KindOptions {
  /** The most that can exist at once. It is 1 unless given, and is ignored for players. */
  count?: number;
  /** Clients simulate a copy, so that their own player can interact with it. */
  predicted?: boolean;
  /** Shots can hit it, and the host rewinds it for lag compensation. */
  compensated?: boolean;
  /** The radius of the hit sphere, in metres (0.5 by default). */
  hitRadius?: number;
}

/** The entities of one kind in a world, in order of index. */
export interface Entities<T> extends Iterable<T> {
  get(index: number): T | undefined;
  entries(): Iterable<[index: number, entity: T]>;
  /** Creates a zeroed entity at the first free index, or replaces the one at `index`. It is not interpolated to. */
  spawn(index?: number): T;
  remove(index: number): void;
}

export class Kind<T> implements Entities<T> {
  name = "";
  fields = new Group<T>({}, "");
  private options: KindOptions = {};
  private readonly items: (T | undefined)[] = [];
  private readonly generations: (number | undefined)[] = [];

  constructor(private readonly maySpawn: boolean) {}

  define(name: string, fields: Group<T>, options: KindOptions): this {
    return Object.assign(this, { name, fields, options });
  }

  declare(): void {
    const { count = 1, compensated, predicted, hitRadius = 0 } = this.options;
    ask(Ask.Kind, [count, (compensated ? 1 : 0) + (predicted ? 2 : 0), hitRadius], this.name);
    this.fields.declare(Ask.Field);
  }

  get(index: number): T | undefined {
    return this.items[index];
  }

  *entries(): Iterable<[number, T]> {
    for (const [index, item] of this.items.entries()) if (item !== undefined) yield [index, item];
  }

  *[Symbol.iterator](): Iterator<T> {
    for (const item of this.items) if (item !== undefined) yield item;
  }

  spawn(index = [...this.items, undefined].indexOf(undefined)): T {
    // An entity that a client spawned would never be corrected or removed by a snapshot.
    if (!this.maySpawn) throw new Error(`only the host may spawn a ${this.name}; test isHost first`);
    if (!Number.isInteger(index) || index < 0 || index >= (this.options.count ?? 1))
      throw new RangeError(
        `there is no room for ${this.name} ${String(index)}; its count is ${String(this.options.count ?? 1)}`,
      );
    this.generations[index] = (this.generations[index] ?? 1) + 1;
    return (this.items[index] = this.fields.blank());
  }

  remove(index: number): void {
    this.items[index] = undefined;
  }

  save(index: number): number {
    const item = this.items[index];
    if (item === undefined) return 0;
    this.fields.write(item, shared, FIRST_VALUE);
    return this.generations[index] ?? 1;
  }

  restore(index: number): void {
    this.items[index] = this.fields.read(shared, FIRST_VALUE, this.items[index]);
  }
}
