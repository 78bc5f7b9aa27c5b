using System.Net;
using System.Numerics;
using Netplay;

namespace Arena;

/// <summary>Predicts its own player, reconciles it with each snapshot, and interpolates the others.</summary>
sealed class Client
{
    const double BufferSeconds = 0.1;

    readonly Transport transport;
    readonly IPEndPoint server;
    readonly int player;
    readonly int copies;
    readonly List<Command> unacknowledged = [];
    readonly List<(double Time, Dictionary<int, Vector2> Others)> snapshots = [];
    Vector2 position;
    double behindSeconds; // How old a snapshot is when the game reads it, as a moving average.
    volatile string botInput = "";

    public Client(Transport transport, IPEndPoint server, int player, bool hasFault)
    {
        (this.transport, this.server, this.player) = (transport, server, player);
        // A deliberate bug if FAULT is true: each command is sent only once, so every lost packet loses a command.
        copies = hasFault ? 1 : 4;
        new Thread(ReadBotInput) { IsBackground = true }.Start();
    }

    public void Tick(int tick)
    {
        foreach (var (_, packet) in transport.Received()) TakeSnapshot(packet);
        Vector2 push = new((float)Probe.ReadInput(botInput, "move_x"), (float)Probe.ReadInput(botInput, "move_z"));
        unacknowledged.Add(new Command(tick, push));
        position = unacknowledged[^1].Move(position);
        Probe.Predict(player, tick, position.InSpace());
        transport.Send(server, WriteCommands);
        DrawOthers();
    }

    void ReadBotInput()
    {
        while (Console.ReadLine() is string line) botInput = line;
    }

    void WriteCommands(BinaryWriter packet)
    {
        packet.Write((byte)player);
        packet.Write((byte)Math.Min(copies, unacknowledged.Count));
        foreach (Command command in unacknowledged.TakeLast(copies))
        {
            packet.Write(command.Number);
            packet.Write(command.Push);
        }
    }

    void TakeSnapshot(BinaryReader packet)
    {
        double time = packet.ReadDouble();
        if (snapshots.Count > 0 && time <= snapshots[^1].Time) return;
        int lastCommand = packet.ReadInt32();
        Dictionary<int, Vector2> others = [];
        for (int count = packet.ReadByte(); count > 0; count--) others[packet.ReadByte()] = packet.ReadVector();

        Vector2 before = position;
        others.Remove(player, out position);
        unacknowledged.RemoveAll(command => command.Number <= lastCommand);
        foreach (Command command in unacknowledged) position = command.Move(position);
        Probe.Correct(player, before.InSpace(), position.InSpace());

        behindSeconds += (snapshots.Count == 0 ? 1 : 0.1) * (Probe.Now - time - behindSeconds);
        snapshots.Add((time, others));
    }

    void DrawOthers()
    {
        double shown = Probe.Now - behindSeconds - BufferSeconds;
        while (snapshots.Count > 2 && snapshots[1].Time <= shown) snapshots.RemoveAt(0);
        if (snapshots.Count < 2) return;
        var (earlier, later) = (snapshots[0], snapshots[1]);
        float share = (float)Math.Clamp((shown - earlier.Time) / (later.Time - earlier.Time), 0, 1);
        foreach (var (other, to) in later.Others)
        {
            Vector2 from = earlier.Others.GetValueOrDefault(other, to);
            Probe.Draw(player, other, Vector2.Lerp(from, to, share).InSpace(), shown);
        }
    }
}
