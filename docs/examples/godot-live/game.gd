# This one scene runs as the server or as a client, depending on its arguments:
#
#     godot3-server --role=server --port=PORT --send-rate=HZ
#     godot3-server --role=client --host=HOST --port=PORT --player=NUMBER --fault=false
extends Node

const Probe = preload("res://netplay/probe.gd")
const SPEED: float = 5.0
const TICK_SECONDS: float = 1.0 / 60.0
const BUFFER_SECONDS: float = 0.1
const TIMEOUT_SECONDS: float = 2.0

var options: Dictionary = {}
var tick: int = 0

# Server only. For each peer id: the player's position, its last applied command, and its waiting commands.
var seats: Dictionary = {}

# Client only.
var own_id: int = 0
var heard_seconds: float = 0.0
var position: Vector3 = Vector3.ZERO
var unacknowledged: Array = []
var snapshots: Array = []
# How old a snapshot is when it arrives, as a moving average.
var behind_seconds: float = 0.0


func _ready() -> void:
	for word in OS.get_cmdline_args():
		options[word.trim_prefix("--").split("=")[0]] = word.split("=")[-1]
	if options["role"] == "server":
		var peer: NetworkedMultiplayerENet = NetworkedMultiplayerENet.new()
		peer.set_bind_ip("127.0.0.1")
		peer.create_server(int(options["port"]))
		get_tree().network_peer = peer
		get_tree().connect("network_peer_disconnected", self, "remove_seat")
	else:
		connect_to_server()
	# By default Godot reads packets after the tick, so each command would wait for the next tick. We poll before it.
	get_tree().multiplayer_poll = false


# Each connection has a new peer id, so a player that reconnects starts again in a new seat.
func connect_to_server() -> void:
	var peer: NetworkedMultiplayerENet = NetworkedMultiplayerENet.new()
	peer.create_client(options["host"], int(options["port"]))
	get_tree().network_peer = peer
	own_id = peer.get_unique_id()
	heard_seconds = Probe.now()
	snapshots.clear()


func remove_seat(id: int) -> void:
	seats.erase(id)


func _physics_process(_delta: float) -> void:
	get_tree().multiplayer.poll()
	if options["role"] == "server":
		tick_server()
	# ENet ignores packets from a new address, and takes 5 to 30 s to give up. So the client has its own timeout.
	elif Probe.now() > heard_seconds + TIMEOUT_SECONDS:
		connect_to_server()
	elif get_tree().network_peer.get_connection_status() == NetworkedMultiplayerPeer.CONNECTION_CONNECTED:
		tick_client()


static func move(from: Vector3, push: Vector2) -> Vector3:
	return from + Vector3(clamp(push.x, -1.0, 1.0), 0.0, clamp(push.y, -1.0, 1.0)) * SPEED * TICK_SECONDS


remote func take_commands(first: int, pushes: PoolVector2Array) -> void:
	var id: int = get_tree().get_rpc_sender_id()
	if not seats.has(id):
		seats[id] = {"position": Vector3.ZERO, "applied": 0, "waiting": {}}
	for index in pushes.size():
		if first + index > seats[id].applied:
			seats[id].waiting[first + index] = pushes[index]


func tick_server() -> void:
	tick += 1
	var time: float = Probe.now()
	var positions: PoolVector3Array = PoolVector3Array()
	for id in seats:
		var seat: Dictionary = seats[id]
		for command in seat.waiting:
			seat.position = move(seat.position, seat.waiting[command])
			seat.applied = command
			Probe.apply(id, command, seat.position)
		seat.waiting.clear()
		positions.append(seat.position)
		Probe.state(id, seat.position, "player", time)
	var sends_a_tick: float = float(options["send-rate"]) * TICK_SECONDS
	if int(tick * sends_a_tick + 0.001) == int((tick - 1) * sends_a_tick + 0.001):
		return
	for id in get_tree().get_network_connected_peers():
		if seats.has(id):
			rpc_unreliable_id(id, "take_snapshot", time, seats[id].applied, PoolIntArray(seats.keys()), positions)


# Godot 3 cannot read standard input, so netplay's bots cannot steer this client. It runs in a circle by itself.
func tick_client() -> void:
	tick += 1
	var push: Vector2 = Vector2.RIGHT.rotated(int(options["player"]) + TAU * tick * TICK_SECONDS / 4.0)
	position = move(position, push)
	unacknowledged.append(push)
	Probe.predict(own_id, tick, position)
	# A deliberate bug for --fault=true: each command is sent only once, so every lost packet loses a command.
	var copies: int = int(min(unacknowledged.size(), 1 if options["fault"] == "true" else 4))
	var newest: PoolVector2Array = PoolVector2Array(unacknowledged.slice(unacknowledged.size() - copies, -1))
	rpc_unreliable_id(1, "take_commands", tick - copies + 1, newest)


remote func take_snapshot(time: float, applied: int, ids: PoolIntArray, positions: PoolVector3Array) -> void:
	if not snapshots.empty() and time <= snapshots.back().time:
		return
	var others: Dictionary = {}
	for index in ids.size():
		others[ids[index]] = positions[index]
	heard_seconds = Probe.now()
	var before: Vector3 = position
	position = others[own_id]
	others.erase(own_id)
	while unacknowledged.size() > tick - applied:
		unacknowledged.pop_front()
	for push in unacknowledged:
		position = move(position, push)
	Probe.correct(own_id, before, position)

	behind_seconds = lerp(behind_seconds, Probe.now() - time, 1.0 if snapshots.empty() else 0.1)
	snapshots.append({"time": time, "others": others})


func _process(_delta: float) -> void:
	var shown: float = Probe.now() - behind_seconds - BUFFER_SECONDS
	while snapshots.size() > 2 and snapshots[1].time <= shown:
		snapshots.pop_front()
	if snapshots.size() < 2:
		return
	var share: float = min(1.0, (shown - snapshots[0].time) / (snapshots[1].time - snapshots[0].time))
	for id in snapshots[1].others:
		var to: Vector3 = snapshots[1].others[id]
		var drawn: Vector3 = snapshots[0].others.get(id, to).linear_interpolate(to, share)
		Probe.draw(own_id, id, drawn, shown)
