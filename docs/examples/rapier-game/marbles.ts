// The players are marbles that roll around a walled floor and knock a ball, on the Rapier physics engine.
import RAPIER from "@dimforge/rapier3d-deterministic-compat";
import { float, Game, vec3, type Vec3 } from "@netplay/game";

await RAPIER.init();

const WALL = 8;
const MARBLE_RADIUS = 0.5;
const BALL_RADIUS = 1;
const PUSH = 14;

interface Body {
  position: Vec3;
  velocity: Vec3;
  spin: Vec3;
}

interface Controls {
  moveX: number;
  moveZ: number;
}

const body = { position: vec3(-20, 20, 0.0005), velocity: vec3(-50, 50, 0.001), spin: vec3(-100, 100, 0.001) };

export default class Marbles extends Game<Body, Controls> {
  readonly input = { moveX: float(-1, 1, 0.01), moveZ: float(-1, 1, 0.01) };
  readonly player = body;
  readonly playerKind = { name: "marble" };
  readonly balls = this.kind<Body>("ball", body, { predicted: true });
  // A Rapier world keeps contacts and impulses between steps, and a client cannot rewind those. So by default each step
  // creates a new world. Peers can keep one world instead, because they roll it back through saveWorld and loadWorld.
  readonly keepsPhysics = this.setting("keep_physics", false, { help: "Keep one Rapier world from step to step" });
  private physics?: RAPIER.World;
  /** Rapier's handles for the rigid bodies: first the balls, and then the marbles. */
  private handles: number[] = [];

  constructor() {
    super();
    if (this.isHost) this.balls.spawn().position.y = 3;
  }

  addPlayer(marble: Body, index: number): void {
    const angle = (2 * Math.PI * index) / this.playerCount;
    marble.position = { x: 5 * Math.cos(angle), y: MARBLE_RADIUS, z: 5 * Math.sin(angle) };
  }

  applyInput({ velocity }: Body, input: Controls): void {
    velocity.x += input.moveX * PUSH * this.tickSeconds;
    velocity.z += input.moveZ * PUSH * this.tickSeconds;
  }

  step(): void {
    const states = [...this.balls, ...this.players];
    if (states.length !== this.handles.length) this.dispose();
    const physics = (this.physics ??= this.makePhysics());
    const bodies = this.handles.map((handle) => physics.getRigidBody(handle));
    for (const [index, state] of states.entries()) {
      bodies[index].setTranslation(state.position, true);
      bodies[index].setLinvel(state.velocity, true);
      bodies[index].setAngvel(state.spin, true);
    }
    physics.step();
    for (const [index, state] of states.entries()) {
      state.position = bodies[index].translation();
      state.velocity = bodies[index].linvel();
      state.spin = bodies[index].angvel();
    }
    if (!this.keepsPhysics) this.dispose();
  }

  saveWorld(): Uint8Array {
    return this.physics?.takeSnapshot() ?? new Uint8Array();
  }

  loadWorld(bytes: Uint8Array): void {
    this.dispose();
    if (bytes.length > 0) this.physics = RAPIER.World.restoreSnapshot(bytes);
  }

  dispose(): void {
    this.physics?.free();
    this.physics = undefined;
  }

  private makePhysics(): RAPIER.World {
    const physics = new RAPIER.World({ x: 0, y: -9.81, z: 0 });
    physics.timestep = this.tickSeconds;
    physics.createCollider(RAPIER.ColliderDesc.cuboid(2 * WALL, 1, 2 * WALL).setTranslation(0, -1, 0));
    for (const side of [-WALL - 1, WALL + 1]) {
      physics.createCollider(RAPIER.ColliderDesc.cuboid(1, 20, 2 * WALL).setTranslation(side, 0, 0));
      physics.createCollider(RAPIER.ColliderDesc.cuboid(2 * WALL, 20, 1).setTranslation(0, 0, side));
    }
    const add = ({ position: { x, y, z } }: Body, radius: number, density: number): number => {
      const made = physics.createRigidBody(RAPIER.RigidBodyDesc.dynamic().setTranslation(x, y, z));
      made.setLinearDamping(0.5);
      physics.createCollider(RAPIER.ColliderDesc.ball(radius).setDensity(density).setRestitution(0.5), made);
      return made.handle;
    };
    this.handles = [
      ...Array.from(this.balls, (ball) => add(ball, BALL_RADIUS, 0.1)),
      ...Array.from(this.players, (marble) => add(marble, MARBLE_RADIUS, 1)),
    ];
    return physics;
  }
}
