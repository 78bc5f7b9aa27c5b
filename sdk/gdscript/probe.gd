# Prints the lines that `netplay live` and `netplay measure` read. It needs no other file:
#
#     const Probe = preload("res://netplay/probe.gd")
#
# Positions are in metres. For a 2D game, divide by its pixels per metre, and make a Vector3.


# Unix time in seconds: the clock of every probe.
static func now() -> float:
	if OS.has_method("get_system_time_msecs"):
		return OS.call("get_system_time_msecs") / 1000.0
	return Engine.get_singleton("Time").call("get_unix_time_from_system")


# On a client, when it first runs a command, and not in a replay. `fields` are the other parts of the player's state, as
# in {"velocity": velocity, "stamina": 80}. Each is a number or a Vector3. netplay then names the one that is wrong.
static func predict(player: int, command: int, position: Vector3, fields: Dictionary = {}) -> void:
	_command("predict", player, command, position, fields)


# On the server, when it has run that command. Give it the same fields.
static func apply(player: int, command: int, position: Vector3, fields: Dictionary = {}) -> void:
	_command("apply", player, command, position, fields)


# On a client, at each reconciliation, even one that moves nothing.
static func correct(player: int, from: Vector3, to: Vector3) -> void:
	_line("correct", now(), '"player":%d,"from":%s,"to":%s' % [player, _axes(from), _axes(to)])


# Call on the server for each entity at each tick. `time` is the timestamp in that tick's snapshots, if they have one.
static func state(entity: int, position: Vector3, kind: String = "entity", time: float = 0.0) -> void:
	var keys: String = '"entity":%d,"position":%s,"kind":"%s"' % [entity, _axes(position), kind]
	_line("state", time if time > 0.0 else now(), keys)


# Call on a client for each remote entity in each frame. `shown` is the server time being rendered.
static func draw(player: int, entity: int, position: Vector3, shown: float = 0.0) -> void:
	var time: String = "%.4f" % shown if shown > 0.0 else "null"
	_line("draw", now(), '"player":%d,"entity":%d,"position":%s,"shown":%s' % [player, entity, _axes(position), time])


# On a client, or on the server for it, when its player leaves the game.
static func leave(player: int) -> void:
	_line("leave", now(), '"player":%d' % player)


# On a peer, for every tick, in order, once no rollback can change it. `checksum` is of the state after it.
static func tick(player: int, number: int, checksum: int) -> void:
	_line("tick", now(), '"player":%d,"tick":%d,"checksum":%d' % [player, number, checksum])


# On a peer, at each rollback. `depth` is the number of ticks that it simulates again.
static func rollback(player: int, depth: int) -> void:
	_line("rollback", now(), '"player":%d,"depth":%d' % [player, depth])


# Where a message is sent. `direction` is "down" for one to the player, and "up" for one from it.
static func message(player: int, name: String, bytes: int, direction: String) -> void:
	_line("message", now(), '"player":%d,"name":"%s","bytes":%d,"direction":"%s"' % [player, name, bytes, direction])


# Anywhere, with a sample of a figure of your own, which rules name as game.NAME.
static func metric(name: String, value: float, unit: String = "") -> void:
	_line("metric", now(), '"name":"%s","value":%.6f,"unit":"%s"' % [name, value, unit])


static func _command(type: String, player: int, command: int, position: Vector3, fields: Dictionary) -> void:
	var members: String = ""
	for name in fields:
		var value: String = _axes(fields[name]) if fields[name] is Vector3 else "%.5f" % float(fields[name])
		members += '%s"%s":%s' % ["," if members != "" else "", name, value]
	_line(type, now(), '"player":%d,"command":%d,"position":%s,"fields":{%s}' % [player, command, _axes(position), members])


static func _axes(at: Vector3) -> String:
	return "[%.5f,%.5f,%.5f]" % [at.x, at.y, at.z]


static func _line(type: String, time: float, keys: String) -> void:
	print('@netplay {"type":"%s","t":%.4f,%s}' % [type, time, keys])
