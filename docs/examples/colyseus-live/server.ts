// usage: node dist/server.js PORT PATCHES_A_SECOND
import { type Client, Room, Server } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { type Command, every, move, Player, State, TICK_SECONDS } from "./game.js";
import { probe } from "./netplay/probe.js";

const [port, patchRate] = process.argv.slice(2).map(Number);

class Arena extends Room<{ state: State }> {
  override state = new State();
  override autoDispose = false;
  private readonly seats = new Map<string, { number: number; commands: Command[] }>();

  override onCreate(): void {
    this.patchRate = 1000 / patchRate;
    this.onMessage("move", (client: Client, command: Command) => {
      this.seats.get(client.sessionId)?.commands.push(command);
    });
    every(TICK_SECONDS, () => {
      this.tick();
    });
  }

  override onJoin(client: Client, options: { player: number }): void {
    this.seats.set(client.sessionId, { number: options.player, commands: [] });
    this.state.players.set(client.sessionId, new Player().assign({ x: 0, z: 0, seq: 0 }));
  }

  override onLeave(client: Client): void {
    this.seats.delete(client.sessionId);
    this.state.players.delete(client.sessionId);
  }

  private tick(): void {
    this.state.time = probe.now();
    for (const [id, player] of this.state.players) {
      const seat = this.seats.get(id);
      if (!seat) continue;
      for (const command of seat.commands.splice(0)) {
        player.assign({ ...move(player, command), seq: command.seq });
        probe.apply(seat.number, command.seq, player);
      }
      probe.state(id, player, "player", this.state.time);
    }
  }
}

const server = new Server({ transport: new WebSocketTransport(), greet: false });
server.define("arena", Arena);
await server.listen(port, "127.0.0.1");
