#nullable enable
using System;
using System.Globalization;
using System.Linq;
using System.Text.RegularExpressions;
using static System.FormattableString;

namespace Netplay
{
    /// <summary>Prints the lines that `netplay live` and `netplay measure` read. It needs no other file. Positions are
    /// (x, y, z) in metres.</summary>
    public static class Probe
    {
        /// <summary>Where lines go. Null turns the probes off.</summary>
        public static Action<string>? Write { get; set; } = Console.WriteLine;

        /// <summary>Unix time in seconds: the clock of every probe. A float cannot hold it.</summary>
        public static double Now => (DateTime.UtcNow - DateTime.UnixEpoch).Ticks / 1e7;

        /// <summary>On a client, when it first runs a command, and not in a replay. `fields` are the other parts of
        /// the player's state, as in ("velocity", new double[] { x, y, z }). netplay then names the one that is wrong.
        /// </summary>
        public static void Predict(long player, long command, (double, double, double) position,
            params (string Name, double[] Values)[] fields) => Command("predict", player, command, position, fields);

        /// <summary>On the server, when it has run that command. Give it the same fields.</summary>
        public static void Apply(long player, long command, (double, double, double) position,
            params (string Name, double[] Values)[] fields) => Command("apply", player, command, position, fields);

        /// <summary>On a client, at each reconciliation, even one that moves nothing.</summary>
        public static void Correct(long player, (double, double, double) from, (double, double, double) to) =>
            Print("correct", Now, $"\"player\":{player},\"from\":{Axes(from)},\"to\":{Axes(to)}");

        /// <summary>Call on the server for each entity at each tick. `time` is the timestamp in that tick's snapshots,
        /// if they have one.</summary>
        public static void State(long entity, (double, double, double) position, string kind = "entity",
            double? time = null) =>
            Print("state", time ?? Now, $"\"entity\":{entity},\"position\":{Axes(position)},\"kind\":\"{kind}\"");

        /// <summary>On a client, per remote entity and frame. `shown` is the server time being rendered.</summary>
        public static void Draw(long player, long entity, (double, double, double) position, double? shown = null)
        {
            string time = shown?.ToString("R", CultureInfo.InvariantCulture) ?? "null";
            Print("draw", Now,
                $"\"player\":{player},\"entity\":{entity},\"position\":{Axes(position)},\"shown\":{time}");
        }

        /// <summary>On a client, or on the server for it, when its player leaves the game.</summary>
        public static void Leave(long player) => Print("leave", Now, $"\"player\":{player}");

        /// <summary>On a peer, for every tick, in order, once no rollback can change it. `checksum` is of the state
        /// after it.</summary>
        public static void Tick(long player, long tick, long checksum) =>
            Print("tick", Now, $"\"player\":{player},\"tick\":{tick},\"checksum\":{checksum}");

        /// <summary>On a peer, at each rollback. `depth` is the number of ticks that it simulates again.</summary>
        public static void Rollback(long player, int depth) =>
            Print("rollback", Now, $"\"player\":{player},\"depth\":{depth}");

        /// <summary>Where a message is sent. `direction` is "down" for one to the player, and "up" for one from it.
        /// </summary>
        public static void Message(long player, string name, long bytes, string direction) =>
            Print("message", Now,
                $"\"player\":{player},\"name\":\"{name}\",\"bytes\":{bytes},\"direction\":\"{direction}\"");

        /// <summary>Anywhere, with a sample of a figure of your own, which rules name as game.NAME.</summary>
        public static void Metric(string name, double value, string unit = "") =>
            Print("metric", Now, $"\"name\":\"{name}\",\"value\":{value:R},\"unit\":\"{unit}\"");

        /// <summary>Returns the bot's input `name` from the latest line of standard input, or 0 if absent.</summary>
        public static double ReadInput(string line, string name)
        {
            Match found = Regex.Match(line, $"\"{Regex.Escape(name)}\": *([-+.0-9e]+)");
            return found.Success ? double.Parse(found.Groups[1].Value, CultureInfo.InvariantCulture) : 0;
        }

        static void Command(string type, long player, long command, (double, double, double) position,
            (string Name, double[] Values)[] fields)
        {
            static string Numbers(double[] values) => string.Join(",", values.Select(each => Invariant($"{each:R}")));
            string members = string.Join(",", fields.Select(field => $"\"{field.Name}\":[{Numbers(field.Values)}]"));
            Print(type, Now,
                $"\"player\":{player},\"command\":{command},\"position\":{Axes(position)},\"fields\":{{{members}}}");
        }

        static string Axes((double X, double Y, double Z) at) => Invariant($"[{at.X:R},{at.Y:R},{at.Z:R}]");

        static void Print(string type, double time, FormattableString keys) =>
            Write?.Invoke(Invariant($"@netplay {{\"type\":\"{type}\",\"t\":{time:R},{Invariant(keys)}}}"));
    }
}
