# As probes.c.
extends SceneTree

const Probe = preload("res://netplay/probe.gd")


func _init() -> void:
	var now: float = Probe.now()
	Probe.state(1, Vector3(0, 0, 0), "drone", now - 1)
	Probe.state(1, Vector3(2, 0, 0), "drone", now)
	Probe.predict(3, 6, Vector3(0, 0, 0))
	Probe.apply(3, 6, Vector3(-0.25, 0, 0))
	Probe.predict(3, 7, Vector3(0, 0, 0), {"velocity": Vector3(2, 0, 0), "stamina": 2})
	Probe.apply(3, 7, Vector3(-0.25, 0, 0), {"velocity": Vector3(1, 1.5, 0), "stamina": 2})
	Probe.message(3, "voice", 80, "up")
	Probe.metric("frame_time", 16.5, "ms")
	Probe.correct(3, Vector3(0, 0, 0), Vector3(0, 3, 4))
	Probe.draw(3, 1, Vector3(1, 1.5, 0), now - 0.5)
	Probe.tick(3, 9, 5)
	Probe.rollback(3, 4)
	Probe.leave(3)
	quit()
