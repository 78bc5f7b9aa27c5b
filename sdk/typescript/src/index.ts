export type { Seen, View } from "./callbacks.js";
export type { Entities, KindOptions } from "./entities.js";
export { bool, bytes, float, int, quaternion, vec3 } from "./fields.js";
export type { Field, FieldOptions, Layout, Quaternion, Vec3 } from "./fields.js";
export { Game } from "./game.js";
export type { SettingOptions } from "./game.js";
export { probe, type ProbeFields } from "./probe.js";
