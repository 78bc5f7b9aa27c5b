// Runs netplay inside Node, as: node netplay-node.cjs ADDON PROGRAM WORD...
"use strict";

const { writeSync } = require("node:fs");
const { Writable } = require("node:stream");
const { pathToFileURL } = require("node:url");

/**
 * @typedef {(name?: string, text?: string) => string | undefined} Ask
 * @typedef {{ shared: Float64Array, call: () => void }} Connection
 * @typedef {{ default?: Exported, connectToNetplay?: (ask: Ask) => Connection }} Exported
 * @typedef {object} Addon
 * @property {(...words: string[]) => void} start
 * @property {() => string} serve Runs netplay's tasks until it needs a module, and returns the module's path.
 * @property {Ask} ask
 * @property {(shared: Float64Array, call: () => void) => void} opened
 * @property {(reason: string) => void} refused
 * @property {(message: string, stack: string) => void} threw
 */
const addon = { exports: /** @type {Addon} */ ({}) };
process.dlopen(addon, process.argv[2] ?? "");
const netplay = addon.exports;

// A game's prints go to standard error. They are written synchronously, as Node's event loop is blocked during a run.
const printed = new Writable({
  write(/** @type {Buffer} */ chunk, _encoding, done) {
    for (let at = 0; at < chunk.length;) at += writeSync(2, chunk, at);
    done();
  },
});
for (const stream of ["stdout", "stderr"]) Object.defineProperty(process, stream, { value: printed });

/** @param {string} path */
async function open(path) {
  try {
    const module = await /** @type {Promise<Exported>} */ (import(pathToFileURL(path).href));
    // A module that was compiled to CommonJS has its default export one level down.
    const game = module.default?.default ?? module.default;
    if (game?.connectToNetplay === undefined) {
      netplay.refused("its default export is no game; write: export default class MyGame extends Game");
      return;
    }
    const { shared, call } = game.connectToNetplay(netplay.ask);
    netplay.opened(shared, call);
  } catch (error) {
    // A SyntaxError from import() does not carry its line. Node prints that only when it runs the module itself.
    const hint = error instanceof SyntaxError ? "; run the module with node to see where" : "";
    netplay.threw(String(error) + hint, error instanceof Error ? (error.stack ?? "") : "");
  }
}

async function serve() {
  for (;;) await open(netplay.serve());
}

process.on("beforeExit", () => {
  netplay.threw("it waits for a promise that nothing will settle", "");
  void serve();
});
netplay.start(...process.argv.slice(3));
void serve();
