// A hovercraft. It keeps its momentum, so the error from one lost command grows until a snapshot corrects it.
import { float, Game, vec3, type Vec3 } from "@netplay/game";

const WALL = 100;
const TOP_SPEED = 30;
const DRAG = 0.3;
const TURN_RATE = 2.5;

interface Craft {
  position: Vec3;
  velocity: Vec3;
  heading: number;
}

interface Controls {
  throttle: number;
  steer: number;
}

export default class Hovercraft extends Game<Craft, Controls> {
  readonly input = { throttle: float(-1, 1, 0.01), steer: float(-1, 1, 0.01) };
  readonly player = {
    position: vec3(-WALL, WALL, 0.001),
    velocity: vec3(-TOP_SPEED, TOP_SPEED, 0.001),
    heading: float(-Math.PI, Math.PI, 0.0001),
  };
  readonly playerKind = { name: "craft" };
  readonly thrust = this.setting("thrust", 12, { min: 0, max: 100, help: "Acceleration, in m/s^2" });
  readonly measureSpeed = this.metric("speed", "m/s");

  addPlayer(craft: Craft, index: number): void {
    craft.position.x = (WALL * index) / this.playerCount;
  }

  applyInput(craft: Craft, input: Controls): void {
    craft.heading += input.steer * TURN_RATE * this.tickSeconds;
    craft.heading -= 2 * Math.PI * Math.round(craft.heading / (2 * Math.PI));
    const { position, velocity } = craft;
    const push = input.throttle * this.thrust;
    [position.x, velocity.x] = this.slide(position.x, velocity.x, push * Math.cos(craft.heading));
    [position.z, velocity.z] = this.slide(position.z, velocity.z, push * Math.sin(craft.heading));
    this.measureSpeed(Math.sqrt(velocity.x ** 2 + velocity.z ** 2));
  }

  private slide(from: number, speed: number, push: number): [position: number, velocity: number] {
    const velocity = Math.max(-TOP_SPEED, Math.min(TOP_SPEED, speed + (push - DRAG * speed) * this.tickSeconds));
    const position = from + velocity * this.tickSeconds;
    return Math.abs(position) <= WALL ? [position, velocity] : [Math.sign(position) * WALL, -0.5 * velocity];
  }
}
