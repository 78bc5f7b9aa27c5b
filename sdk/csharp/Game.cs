#nullable enable

namespace Netplay
{
    using System;
    using Netplay.Internal;

    /// <summary>With a unit, a scenario may write such values as "25cm" or "200ms".</summary>
    public enum SettingUnit { None, Metres = 2, MetresPerSecond, Seconds }

    /// <summary>An entity as a client draws it.</summary>
    public readonly struct Seen
    {
        internal Seen(string kind, int index, Vec3 position) => (Kind, Index, Position) = (kind, index, position);

        /// <summary>The kind's name, or "" for a kind that the scenario declares.</summary>
        public string Kind { get; }
        public int Index { get; }
        public Vec3 Position { get; }
    }

    /// <summary>Everything that a bot may use to choose its input.</summary>
    public sealed class View<TPlayer>
    {
        internal View(TPlayer player) => Player = player;

        /// <summary>The predicted state of the bot's own player.</summary>
        public TPlayer Player { get; }
        public int Index { get; internal set; }
        public Seen[] Seen { get; internal set; } = Array.Empty<Seen>();
        /// <summary>The time since the warm-up began.</summary>
        public double Seconds { get; internal set; }
        /// <summary>A seed that is unique to this bot, and the same in every call.</summary>
        public long Seed { get; internal set; }
        /// <summary>16 numbers, zero at first, that persist between calls for the bot's own use.</summary>
        public double[] Memory { get; } = new double[16];
    }

    /// <summary>One world of a game: netplay creates one for the host and one for each client. Declare settings, kinds,
    /// metrics, effects and bots in its fields or constructor. All state that changes must be in a [Field] of an
    /// entity. Units are metres and seconds, and y is up. An IDisposable game is disposed of.</summary>
    public abstract class Game<TPlayer, TInput> : IGame where TPlayer : class, new() where TInput : class, new()
    {
        readonly World world = World.BeingMade;
        readonly Layout inputLayout = Layout.Of(typeof(TInput));
        readonly TInput command = new TInput();

        protected Game() => world.Kinds[0] = Players = new Entities<TPlayer>(PlayerCount, true);

        public bool IsHost => world.IsHost;
        /// <summary>The same for every world of a run.</summary>
        public long Seed => world.Seed;
        public int PlayerCount => world.PlayerCount;
        public double TickSeconds => world.TickSeconds;
        /// <summary>A client's world has only its own player, unless players are predicted.</summary>
        public Entities<TPlayer> Players { get; }

        /// <summary>Applies one tick of a player's input. The host may apply none or several in a tick.</summary>
        protected abstract void ApplyInput(TPlayer player, TInput input, int index);

        /// <summary>Sets up a player who has joined.</summary>
        protected virtual void AddPlayer(TPlayer player, int index) { }

        protected virtual void RemovePlayer(TPlayer player, int index) { }

        /// <summary>Simulates the rest of a tick, after the commands. A client calls it after each one.</summary>
        protected virtual void Step() { }

        /// <summary>Called on the host when a shot has hit a lag-compensated entity.</summary>
        protected virtual void Hit(int shooter, string kind, int index, Vec3 direction) { }

        /// <summary>For rollback between peers: returns the state that is outside the declared fields, such as a
        /// physics engine's contacts. Override it together with LoadWorld.</summary>
        protected virtual byte[] SaveWorld() => Array.Empty<byte>();

        /// <summary>A rollback restores every field, and then calls this with bytes from SaveWorld.</summary>
        protected virtual void LoadWorld(byte[] bytes) { }

        /// <summary>Declares a key of the scenario's `game` object, and returns its value. Give both `min` and `max`,
        /// or neither.</summary>
        protected static double Setting(string name, double fallback,
            SettingUnit unit = SettingUnit.None, double min = 0, double max = 0, string help = "")
        {
            Link.Send(Ask.Setting, name, help, (int)unit, fallback, min, max);
            return Link.Shared[0];
        }

        protected static bool Setting(string name, bool fallback, string help = "") =>
            Setting(name, fallback ? 1 : 0, (SettingUnit)1, help: help) != 0;

        protected static string Setting(string name, string fallback) =>
            Link.Send(Ask.TextSetting, name, fallback) ?? fallback;

        /// <summary>Declares a kind of entity with room for `count` of them. Only the host may spawn them; a client
        /// receives copies if the kind is predicted.</summary>
        protected static Entities<T> Kind<T>(int count = 1) where T : class, new()
        {
            var kind = new Entities<T>(count, World.BeingMade.IsHost);
            World.BeingMade.Kinds.Add(kind);
            return kind;
        }

        /// <summary>Declares the metric game.NAME, and returns an action that adds a sample. Only samples from the
        /// host's world count.</summary>
        protected static Action<double> Metric(string name, string unit = "")
        {
            int number = World.BeingMade.MetricCount++;
            bool counts = World.BeingMade.IsHost;
            Link.Send(Ask.Metric, name, unit);
            return value => { if (counts) Link.Send(Ask.Measure, number, value); };
        }

        /// <summary>Declares something that should happen once, such as a sound. Call the returned function in
        /// ApplyInput. It returns false if the command is being replayed.</summary>
        protected static Func<bool> Effect(string name)
        {
            int number = World.BeingMade.EffectCount++;
            Link.Send(Ask.Effect, name, "");
            return () => Link.Send(Ask.PlayEffect, number) != 0;
        }

        /// <summary>Declares a bot behavior. `think` fills in a new input, and must use only its view.</summary>
        protected static void Bot(string name, Action<View<TPlayer>, TInput> think)
        {
            World own = World.BeingMade;
            own.Bots.Add(() => own.Think(think));
            Link.Send(Ask.Bot, name, "");
        }

        /// <summary>Fires a ray. Call it only in ApplyInput, while an input marked Shoots is set. If the host confirms
        /// a hit, netplay calls Hit.</summary>
        protected static void Shoot(Vec3 origin, Vec3 direction, double range) =>
            Link.Send(Ask.Shoot, "", "", origin.X, origin.Y, origin.Z, direction.X, direction.Y, direction.Z, range);

        Delegate[] IGame.OptionalCalls =>
            new Delegate[] { (Action)Step, (Func<byte[]>)SaveWorld, (Action<byte[]>)LoadWorld };

        void IGame.DeclareInput() => inputLayout.Declare(Ask.Input);

        void IGame.Play(Call code, int first, int second)
        {
            if (code == Call.Step) Step();
            else if (code == Call.SaveWorld) Link.PutBytes(SaveWorld());
            else if (code == Call.LoadWorld) LoadWorld(Link.TakeBytes(first));
            else if (code == Call.Hit) Hit((int)Link.Shared[4], world.Kinds[first].Name, second, Link.Vec3At(5));
            else if (code == Call.AddPlayer) AddPlayer(Players.Spawn(first), first);
            else if (Players[first] is not { } player)
                throw new InvalidOperationException($"the game has removed player {first}; only netplay may do that");
            else if (code == Call.RemovePlayer) RemovePlayer(player, first);
            else
            {
                inputLayout.Read(command, Link.Shared, Link.FirstValue);
                ApplyInput(player, command, first);
            }
        }
    }
}
