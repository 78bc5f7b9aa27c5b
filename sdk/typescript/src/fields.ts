import { type Ask, ask } from "./link.js";

export interface Vec3 {
  x: number;
  y: number;
  z: number;
}

export interface Quaternion extends Vec3 {
  w: number;
}

export interface FieldOptions {
  /** The field's name in netplay. The default is its key in snake_case, prefixed with the keys of enclosing objects. */
  name?: string;
  /** For an input: while it is set, the command may shoot. */
  shoots?: boolean;
}

/** Describes how one property is sent over the network. */
export interface Field<T> {
  /** How many numbers the value occupies, such as 3 for a vec3. */
  readonly count: number;
  readonly declare: (code: Ask, name: string) => void;
  /** Returns a new object each time, because the game may have stored the old one in two places. */
  readonly read: (values: Float64Array, at: number) => T;
  readonly write: (value: T, values: Float64Array, at: number) => void;
}

/** A Field for each property of a state or an input. A property that is an object may have a nested Layout instead. */
export type Layout<T> = {
  readonly [Key in keyof T]-?: Field<T[Key]> | (T[Key] extends object ? Layout<T[Key]> : never);
};

const enum Type {
  Float,
  Vec3,
  Bool,
  Int,
  Quaternion = 5,
  Bytes,
}

function declarer(
  type: Type,
  options: FieldOptions,
  min = 0,
  max = 0,
  precision = 0,
  size = 0,
): Field<unknown>["declare"] {
  return (code, name) => ask(code, [type, min, max, precision, size, options.shoots ? 1 : 0], options.name ?? name);
}

function scalar<T extends number>(declare: Field<T>["declare"]): Field<T> {
  return {
    count: 1,
    declare,
    read: (values, at) => values[at] as T,
    write: (value, values, at) => (values[at] = value),
  };
}

/** A number from `min` to `max`, in steps of `precision`. */
export function float(min: number, max: number, precision: number, options: FieldOptions = {}): Field<number> {
  return scalar(declarer(Type.Float, options, min, max, precision));
}

/** A whole number, or an enum, from `min` to `max`. */
export function int<T extends number = number>(min: number, max: number, options: FieldOptions = {}): Field<T> {
  return scalar(declarer(Type.Int, options, min, max));
}

export function bool(options: FieldOptions = {}): Field<boolean> {
  return {
    count: 1,
    declare: declarer(Type.Bool, options),
    read: (values, at) => values[at] !== 0,
    write: (value, values, at) => (values[at] = Number(value)),
  };
}

/** A vector whose x, y and z each go from `min` to `max`, in steps of `precision`. */
export function vec3(min: number, max: number, precision: number, options: FieldOptions = {}): Field<Vec3> {
  return { count: 3, declare: declarer(Type.Vec3, options, min, max, precision), read: readVec3, write: writeVec3 };
}

/** A rotation. Three of its components are sent, with `bits` bits each. */
export function quaternion(bits = 10, options: FieldOptions = {}): Field<Quaternion> {
  return {
    count: 4,
    declare: declarer(Type.Quaternion, options, 0, 0, 0, bits),
    read(values, at) {
      const { x, y, z } = readVec3(values, at);
      // Zeros stand for no rotation.
      return { x, y, z, w: x === 0 && y === 0 && z === 0 ? 1 : values[at + 3] };
    },
    write(value, values, at) {
      writeVec3(value, values, at);
      values[at + 3] = value.w;
    },
  };
}

export function bytes(count: number, options: FieldOptions = {}): Field<Uint8Array> {
  return {
    count,
    declare: declarer(Type.Bytes, options, 0, 0, 0, count),
    read: (values, at) => new Uint8Array(values.subarray(at, at + count)),
    write(value, values, at) {
      if (value.length !== count)
        throw new RangeError(`a field of ${String(count)} bytes holds ${String(value.length)}`);
      values.set(value, at);
    },
  };
}

export function readVec3(values: Float64Array, at: number): Vec3 {
  return { x: values[at], y: values[at + 1], z: values[at + 2] };
}

function writeVec3(value: Vec3, values: Float64Array, at: number): void {
  values[at] = value.x;
  values[at + 1] = value.y;
  values[at + 2] = value.z;
}

type Copiers<T> = Pick<Group<T>, "read" | "write">;

/** A whole layout, which is read and written as if it were one field. */
export class Group<T> implements Field<T> {
  readonly count: number = 0;
  readonly read: (values: Float64Array, at: number, into?: T) => T;
  readonly write: Field<T>["write"];
  readonly keys: string[];
  private readonly fields: Field<unknown>[] = [];

  /** The layout is checked here because plain JavaScript has no type checks. `path` names it in errors. */
  constructor(layout: unknown, path: string) {
    if (typeof layout !== "object" || layout === null)
      throw new TypeError(`${path} needs a field, such as float(0, 1, 0.01), or an object of them`);
    this.keys = Object.keys(layout);
    let [reads, writes] = ["", ""];
    for (const [key, part] of Object.entries(layout) as [string, Field<unknown> | undefined][]) {
      const field = typeof part?.declare === "function" ? part : new Group(part, `${path}.${key}`);
      const own = `fields[${String(this.fields.push(field) - 1)}]`;
      const [property, place] = [`object[${JSON.stringify(key)}]`, `values, at + ${String(this.count)}`];
      reads += `${property} = ${own}.read(${place});`;
      writes += `${own}.write(${property}, ${place});`;
      this.count += field.count;
    }
    const code = `return {
      read(values, at, object = {}) { ${reads} return object; },
      write(object, values, at) { ${writes} },
    };`;
    // eslint-disable-next-line @typescript-eslint/no-implied-eval -- a loop over the keys would take a fifth of a run.
    const copiers = (new Function("fields", code) as (fields: Field<unknown>[]) => Copiers<T>)(this.fields);
    this.read = copiers.read;
    this.write = copiers.write;
  }

  declare(code: Ask, name = ""): void {
    for (const [index, key] of this.keys.entries()) {
      const own = key.replace(/([a-z\d])([A-Z])/g, "$1_$2").toLowerCase();
      this.fields[index].declare(code, name === "" ? own : `${name}_${own}`);
    }
  }

  /** Returns a new object whose fields are all zero. */
  blank(): T {
    return this.read(new Float64Array(this.count), 0);
  }
}
