// A real game of a few lines: counter.cjs server|client udp|tcp PORT [PLAYER]
// A client sends 50 numbered commands a second. The server puts it as far from its prediction as the bot's `push` says.
const [role, protocol, port, player] = process.argv.slice(2);
const lines = (input) => require("node:readline").createInterface({ input });
const probe = (type, who, command, x) =>
  console.log("@netplay", JSON.stringify({ type, t: Date.now() / 1000, player: who, command, position: [x] }));
const apply = (line) => probe("apply", ...JSON.parse(line));
setTimeout(process.exit, 60_000);

if (role === "server") {
  // A grandchild that nothing but its job would end.
  require("node:child_process").spawn(process.execPath, ["-e", "setTimeout(() => {}, 60000)", `grandchild-${port}`], {
    detached: true,
    stdio: "ignore",
  });
  console.log(`grandchild-${port}`);
  if (protocol === "udp") require("node:dgram").createSocket("udp4", apply).bind(Number(port), "127.0.0.1");
  else
    require("node:net")
      .createServer((peer) =>
        lines(peer)
          .on("line", apply)
          .on("error", () => {}),
      )
      .listen(Number(port), "127.0.0.1");
} else {
  let push = 0;
  let command = 0;
  lines(process.stdin).on("line", (line) => (push = JSON.parse(line.slice(9)).input.push));
  const socket =
    protocol === "udp"
      ? require("node:dgram").createSocket("udp4")
      : require("node:net").connect(Number(port), "127.0.0.1");
  setInterval(() => {
    probe("predict", Number(player), command, 0);
    const line = JSON.stringify([Number(player), command++, push]) + "\n";
    if (protocol === "udp") socket.send(line, Number(port), "127.0.0.1");
    else socket.write(line);
  }, 20);
}
