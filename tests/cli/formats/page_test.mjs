// Drives Chromium over its DevTools pipe, on the pages in the working folder. tests/checks/page.sh runs it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [profile, screenshots] = process.argv.slice(2);
const flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
  "--disable-component-update", "--disable-sync", "--hide-scrollbars", "--remote-debugging-pipe", `--user-data-dir=${profile}`];
if (process.getuid?.() === 0) flags.push("--no-sandbox");
const browser = spawn(process.env.CHROMIUM ?? "chromium", flags, { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
setTimeout(() => {
  browser.kill();
  assert.fail("Chromium did not answer");
}, 300_000).unref();

const replies = new Map();
let events = [];
let unread = "";
browser.stdio[4].setEncoding("utf8").on("data", (text) => {
  const parts = (unread + text).split("\0");
  unread = parts.pop();
  for (const message of parts.map((part) => JSON.parse(part))) message.id ? replies.get(message.id)(message) : events.push(message);
});
let sessionId;
function send(method, params = {}) {
  const id = replies.size + 1;
  browser.stdio[3].write(JSON.stringify({ id, method, params, sessionId }) + "\0");
  return new Promise((resolve, reject) => replies.set(id, (reply) => (reply.error ? reject(reply.error) : resolve(reply.result))));
}
async function evaluate(expression) {
  const { result, exceptionDetails } = await send("Runtime.evaluate", { expression, returnByValue: true });
  assert.equal(exceptionDetails, undefined, expression);
  return result.value;
}
async function until(holds) {
  while (!(await holds())) await new Promise((resolve) => setTimeout(resolve, 20));
}
const eventsOf = (method) => events.filter((event) => event.method === method);
const count = (selector) => evaluate(`document.querySelectorAll(${JSON.stringify(selector)}).length`);
const resize = (height) => send("Emulation.setDeviceMetricsOverride", { width: 1020, height, deviceScaleFactor: 1, mobile: false });

async function open(page, scripts, scheme) {
  await send("Emulation.setScriptExecutionDisabled", { value: !scripts });
  await send("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value: scheme }] });
  await resize(900);
  events = [];
  await send("Page.navigate", { url: pathToFileURL(`${page}.html`).href });
  await until(() => eventsOf("Page.loadEventFired").length);
  assert.equal(eventsOf("Network.requestWillBeSent").length, 1, `${page} loads something`);
  assert.deepEqual([...eventsOf("Runtime.exceptionThrown"), ...eventsOf("Log.entryAdded")], []);
  assert.equal(await count("#injected"), 0);
  assert.equal(await evaluate("document.documentElement.scrollWidth"), 1020);
  const red = Number((await evaluate("getComputedStyle(document.body).backgroundColor")).match(/\d+/)[0]);
  assert.equal(red > 128, scheme === "light");
  if (!screenshots) return;
  await resize(Math.min(2400, await evaluate("document.documentElement.scrollHeight")));
  writeFileSync(`${page}-${scheme}.png`, (await send("Page.captureScreenshot")).data, "base64");
  // The manual's picture ends below the worst corrections.
  if (page !== "run" || !scripts) return;
  const height = await evaluate(`document.querySelector(".worst").getBoundingClientRect().bottom + 40`);
  const clip = { x: 0, y: 0, width: 1020, height, scale: 1 };
  writeFileSync("report.png", (await send("Page.captureScreenshot", { clip })).data, "base64");
}

async function checkHoverAndReplay() {
  const result = JSON.parse(readFileSync("run.json", "utf8"));
  const [x, y] = await evaluate(`{
    const timeline = document.querySelector(".timeline");
    timeline.scrollIntoView();
    const box = timeline.getBoundingClientRect(), {left, right} = timeline.dataset;
    [box.left + box.width * (+left + (right - left) * 22.5 / 60), box.top + 20] }`);
  await send("Input.dispatchMouseEvent", { type: "mouseMoved", x, y });
  const hover = () => evaluate(`document.querySelector(".values").innerText`);
  await until(hover);
  assert.ok((await hover()).startsWith(`at 22 s\ndown_dropped: ${result.timeline.series.down_dropped.values[22]}\n`), await hover());

  assert.equal(await count(".moment circle"), 3 * result.worst_moments.length);
  const place = () => evaluate(`["cx", "cy"].map((name) => document.querySelector(".moment circle.drawn").getAttribute(name)).join()`);
  const atWorst = await place();
  await evaluate(`document.querySelector(".moment button").click()`);
  assert.notEqual(await place(), atWorst);
  await until(() => evaluate(`document.querySelector(".moment input").value > 2`));
}

async function checkChoiceOfClient() {
  await open("run", false, "light");
  const shown = () => evaluate(`[...document.querySelectorAll(".timeline")].map((it) => Number(it.offsetHeight > 0)).join("")`);
  assert.equal(await shown(), "100000000");
  await evaluate(`document.querySelectorAll(".choices input")[2].click()`);
  assert.equal(await shown(), "001000000");
  await send("Emulation.setDeviceMetricsOverride", { width: 380, height: 800, deviceScaleFactor: 1, mobile: false });
  assert.ok(await evaluate("document.documentElement.scrollWidth <= 380"), "the page is wider than a phone");
}

const headings = {
  suite: ["</script><img", "harbour", "Timeline"],
  sweep: ["Recommended", "Choices", "Trade-off", "skipped", "Per month"],
  region: ["Passes at", "The region that passes", "Link profiles"],
  compare: ["WORSE", "Settings that differ", "Old and new", "Timelines"],
  run: ["Drops", "Round trip", "Queue depth", "Corrections", "Bandwidth", "Input delay", "View lag", "Remote error",
    "stall", "moved the player", "Height (y)", "netplay inspect", "prediction_error", "ip headers", "limit", "Clients"],
};
try {
  const { targetId } = await send("Target.createTarget", { url: "about:blank" });
  ({ sessionId } = await send("Target.attachToTarget", { targetId, flatten: true }));
  for (const domain of ["Page", "Network", "Runtime", "Log"]) await send(`${domain}.enable`);
  for (const [page, words] of Object.entries(headings)) {
    await open(page, false, "dark");
    const text = await evaluate("document.body.innerText");
    for (const word of words) assert.ok(text.includes(word), `${page} lacks ${word} with scripts off`);
    const [shape, side] = page === "region" ? ["rect", "height"] : ["path", "width"];
    assert.ok(await evaluate(`[...document.querySelectorAll("svg ${shape}")].some((it) => it.getBBox().${side} > 100)`));
    assert.equal(await count("button, .cursor"), 0);
    await open(page, true, "light");
  }
  await checkHoverAndReplay();
  await checkChoiceOfClient();
  console.log("The pages hold, with scripts on and off.");
} finally {
  sessionId = undefined;
  send("Browser.close");
  await once(browser, "close");
}
