using System.Numerics;

namespace Arena;

/// <summary>One tick's input of one player. The server and the client both move a player with it.</summary>
readonly record struct Command(int Number, Vector2 Push)
{
    public const int TickRate = 60;
    const float MetresPerSecond = 5;

    public Vector2 Move(Vector2 from) => from + Push * MetresPerSecond / TickRate;
}

static class Vectors
{
    public static Vector2 ReadVector(this BinaryReader packet) => new(packet.ReadSingle(), packet.ReadSingle());

    public static void Write(this BinaryWriter packet, Vector2 vector)
    {
        packet.Write(vector.X);
        packet.Write(vector.Y);
    }

    /// <summary>The position on the ground as a probe takes it.</summary>
    public static (double, double, double) InSpace(this Vector2 position) => (position.X, 0, position.Y);
}
