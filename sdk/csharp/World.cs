#nullable enable

namespace Netplay.Internal
{
    using System;
    using System.Collections.Generic;
    using System.Linq;

    interface IGame
    {
        /// <summary>The optional methods, in the order of their bits in OverriddenCalls.</summary>
        Delegate[] OptionalCalls { get; }

        void DeclareInput();
        void Play(Call code, int first, int second);
    }

    /// <summary>Turns netplay's calls into calls on one game.</summary>
    sealed class World
    {
        public const int HasListUndeclared = 8;
        const int SeenValues = 5;

        static World? beingMade;

        public readonly long Seed = (long)Link.Shared[2];
        public readonly int PlayerCount = (int)Link.Shared[3];
        public readonly bool IsHost = Link.Shared[4] != 0;
        public readonly double TickSeconds = Link.Shared[5];
        /// <summary>The kind at index 0 is the players.</summary>
        public readonly List<Entities> Kinds = new List<Entities> { null! };
        public readonly List<Action> Bots = new List<Action>();
        public int MetricCount, EffectCount;

        readonly IGame game;

        public World(Type gameType)
        {
            beingMade = this;
            try { game = (IGame)Activator.CreateInstance(gameType, true)!; }
            finally { beingMade = null; }
            game.DeclareInput();
            foreach (Entities kind in Kinds) kind.Declare();
        }

        public static World BeingMade => beingMade ?? throw new InvalidOperationException(
            "only netplay makes a Game, and a Game must declare everything while it is constructed");

        public int OverriddenCalls => game.OptionalCalls
            .Select((call, bit) =>
                call.Method.DeclaringType == call.Method.GetBaseDefinition().DeclaringType ? 0 : 1 << bit)
            .Sum();

        public void Answer(Call code, int first, int second)
        {
            if (code == Call.Save) Link.Shared[0] = Kinds[first].Save(second);
            else if (code == Call.Restore) Kinds[first].Restore(second);
            else if (code == Call.Remove) Kinds[first].Remove(second);
            else if (code == Call.Destroy) (game as IDisposable)?.Dispose();
            else if (code == Call.ListUndeclared) Link.PutBytes(UndeclaredMembers.Of(game, Kinds));
            else game.Play(code, first, second);
            if (code == Call.RemovePlayer) Kinds[0].Remove(first);
        }

        public void Think<TPlayer, TInput>(Action<View<TPlayer>, TInput> think)
            where TPlayer : class, new() where TInput : class, new()
        {
            double[] shared = Link.Shared;
            var view = new View<TPlayer>(new TPlayer())
            {
                Index = (int)shared[2],
                Seed = (long)shared[3],
                Seconds = shared[4],
                Seen = new Seen[(int)shared[5]],
            };
            int afterMemory = Link.FirstValue + view.Memory.Length;
            Array.Copy(shared, Link.FirstValue, view.Memory, 0, view.Memory.Length);
            Kinds[0].Layout.Read(view.Player, shared, afterMemory);
            for (int index = 0; index < view.Seen.Length; index++)
            {
                int at = afterMemory + Kinds[0].Layout.ValueCount + index * SeenValues;
                string kind = shared[at] < Kinds.Count ? Kinds[(int)shared[at]].Name : "";
                view.Seen[index] = new Seen(kind, (int)shared[at + 1], Link.Vec3At(at + 2));
            }
            var input = new TInput();
            think(view, input);
            view.Memory.CopyTo(shared, Link.FirstValue);
            Layout.Of(typeof(TInput)).Write(input, shared, afterMemory);
        }
    }
}
