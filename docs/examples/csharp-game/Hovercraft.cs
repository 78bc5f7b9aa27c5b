// A hovercraft. It keeps its momentum, so the error from one lost command grows until a snapshot corrects it.
using System;
using Netplay;

public sealed class Craft
{
    public const double Wall = 100, TopSpeed = 30;

    [Field(-Wall, Wall, 0.001)] public Vec3 Position;
    [Field(-TopSpeed, TopSpeed, 0.001)] public Vec3 Velocity;
    [Field(-Math.PI, Math.PI, 0.0001)] public double Heading;
}

public sealed class Controls
{
    [Field(-1, 1, 0.01)] public double Throttle;
    [Field(-1, 1, 0.01)] public double Steer;
}

public sealed class Hovercraft : Game<Craft, Controls>
{
    const double Drag = 0.3, TurnRate = 2.5;

    readonly double thrust = Setting("thrust", 12, min: 0, max: 100, help: "Acceleration, in m/s^2");
    readonly Action<double> measureSpeed = Metric("speed", "m/s");

    protected override void AddPlayer(Craft player, int index) => player.Position.X = Craft.Wall * index / PlayerCount;

    protected override void ApplyInput(Craft player, Controls input, int index)
    {
        player.Heading = Math.IEEERemainder(player.Heading + input.Steer * TurnRate * TickSeconds, 2 * Math.PI);
        Slide(ref player.Position.X, ref player.Velocity.X, input.Throttle * thrust * Math.Cos(player.Heading));
        Slide(ref player.Position.Z, ref player.Velocity.Z, input.Throttle * thrust * Math.Sin(player.Heading));
        measureSpeed(Math.Sqrt(player.Velocity.X * player.Velocity.X + player.Velocity.Z * player.Velocity.Z));
    }

    void Slide(ref double position, ref double velocity, double push)
    {
        velocity = Math.Clamp(velocity + (push - Drag * velocity) * TickSeconds, -Craft.TopSpeed, Craft.TopSpeed);
        position += velocity * TickSeconds;
        if (Math.Abs(position) <= Craft.Wall) return;
        position = Math.Sign(position) * Craft.Wall;
        velocity *= -0.5;
    }
}
