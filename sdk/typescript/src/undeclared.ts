// Lists the properties of a game and of its entities that are not fields, each with a digest of its value.
// `netplay check` compares the lists of two ticks, and names the properties that changed. JavaScript does not show a
// #private member, or a variable of a module or a closure.

import type { Kind } from "./entities.js";

// A property may lead to a whole physics engine, or back to itself.
const MAX_DEPTH = 6;
const MAX_VALUES = 2000;

function partsOf(value: object): Iterable<unknown> {
  if (value instanceof Map || value instanceof Set || Array.isArray(value)) return value as Iterable<unknown>;
  if (ArrayBuffer.isView(value) && value.byteLength > 0)
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  // A getter could do anything, so none is called.
  return Object.values(Object.getOwnPropertyDescriptors(value)).map((property): unknown => property.value);
}

function digestOf(root: unknown, notFollowed: Set<unknown>): number {
  let digest = 0;
  let valuesLeft = MAX_VALUES;
  function add(value: unknown, depth: number): void {
    valuesLeft--;
    const isObject = typeof value === "object" && value !== null;
    const text = isObject || typeof value === "function" ? "{" : `${String(value)},`;
    for (let at = 0; at < text.length; at++) digest = (Math.imul(digest, 31) + text.charCodeAt(at)) | 0;
    if (!isObject || depth === 0 || notFollowed.has(value)) return;
    for (const part of partsOf(value)) {
      if (valuesLeft <= 0) return;
      add(part, depth - 1);
    }
  }
  add(root, MAX_DEPTH);
  return digest;
}

/** Returns a line for each undeclared property: its owner, name and digest. `world` is the SDK's own object. */
export function listUndeclaredMembers(game: object, kinds: Kind<unknown>[], world: object): string {
  const notFollowed = new Set<unknown>([game, world, ...kinds, ...kinds.flatMap((kind) => [...kind])]);
  const lines: string[] = [];
  function add(owner: string, prefix: string, holder: object, declared: string[]): void {
    // This line tells netplay that the owner exists, so that a property which is added later counts as a change.
    lines.push(`${owner}\t\t`);
    for (const [key, property] of Object.entries(Object.getOwnPropertyDescriptors(holder)))
      if (!declared.includes(key))
        lines.push(`${owner}\t${prefix}.${key}\t${String(digestOf(property.value, notFollowed))}`);
  }
  add("", game.constructor.name || "game", game, ["input", "player"]);
  for (const kind of kinds)
    for (const [index, entity] of kind.entries())
      add(`${kind.name} ${String(index)}`, kind.name, entity as object, kind.fields.keys);
  return lines.join("\n");
}
