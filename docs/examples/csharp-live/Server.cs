using System.Net;
using System.Numerics;
using Netplay;

namespace Arena;

/// <summary>Runs each command that arrives, and sends every player a snapshot of all positions.</summary>
sealed class Server(Transport transport, int sendRate)
{
    sealed class Seat(IPEndPoint address)
    {
        public IPEndPoint Address { get; set; } = address;
        public Vector2 Position { get; set; }
        public int LastCommand { get; set; }
    }

    readonly SortedDictionary<int, Seat> seats = [];

    public void Tick(int tick)
    {
        foreach (var (from, packet) in transport.Received()) RunCommands(from, packet);
        double time = Probe.Now;
        foreach (var (player, seat) in seats) Probe.State(player, seat.Position.InSpace(), "player", time);
        if (tick * sendRate / Command.TickRate == (tick - 1) * sendRate / Command.TickRate) return;
        foreach (Seat seat in seats.Values) transport.Send(seat.Address, packet => WriteSnapshot(packet, time, seat));
    }

    void RunCommands(IPEndPoint from, BinaryReader packet)
    {
        int player = packet.ReadByte();
        if (!seats.TryGetValue(player, out Seat? seat)) seats[player] = seat = new Seat(from);
        for (int count = packet.ReadByte(); count > 0; count--)
        {
            Command command = new(packet.ReadInt32(), packet.ReadVector());
            if (command.Number <= seat.LastCommand) continue;
            // Only a new command moves the address, so a late packet cannot. A real game also checks a token.
            seat.Address = from;
            seat.Position = command.Move(seat.Position);
            seat.LastCommand = command.Number;
            Probe.Apply(player, command.Number, seat.Position.InSpace());
        }
    }

    void WriteSnapshot(BinaryWriter packet, double time, Seat receiver)
    {
        packet.Write(time);
        packet.Write(receiver.LastCommand);
        packet.Write((byte)seats.Count);
        foreach (var (player, seat) in seats)
        {
            packet.Write((byte)player);
            packet.Write(seat.Position);
        }
    }
}
