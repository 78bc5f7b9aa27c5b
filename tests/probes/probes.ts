// As probes.c.
import { probe } from "./netplay/probe";

const now = probe.now();
probe.state(1, { x: 0 }, "drone", now - 1);
probe.state(1, { x: 2 }, "drone", now);
probe.predict(3, 6, { x: 0 });
probe.apply(3, 6, { x: -0.25 });
probe.predict(3, 7, { x: 0 }, { velocity: [2, 0, 0], stamina: 2 });
probe.apply(3, 7, { x: -0.25 }, { velocity: [1, 1.5, 0], stamina: 2 });
probe.message(3, "voice", 80, "up");
probe.metric("frame_time", 16.5, "ms");
probe.correct(3, { x: 0 }, { x: 0, y: 3, z: 4 });
probe.draw(3, 1, { x: 1, y: 1.5 }, now - 0.5);
probe.tick(3, 9, "5");
probe.rollback(3, 4);
probe.leave(3);
