#nullable enable

namespace Netplay.Internal
{
    using System;
    using System.Collections.Generic;
    using System.Reflection;
    using System.Runtime.InteropServices;

    /// <summary>The entry point that netplay looks up in a game's assembly.</summary>
    static class Bridge
    {
        static readonly List<World> Worlds = new List<World>();
        static readonly CallFunction Caller = Answer;
        static Type gameType = null!;
        static World newest = null!;

        delegate void CallFunction();

        /// <summary>The indices in the pointer array that netplay passes to Connect. The last holds a count.</summary>
        enum Connection { AssemblyName, Ask, Call, Shared, Problem, SharedCount }

        public static int Connect(IntPtr connection, int size)
        {
            IntPtr Get(Connection place) => Marshal.ReadIntPtr(connection, (int)place * IntPtr.Size);
            void Set(Connection place, IntPtr value) =>
                Marshal.WriteIntPtr(connection, (int)place * IntPtr.Size, value);

            Link.AskNetplay = Marshal.GetDelegateForFunctionPointer<Link.AskFunction>(Get(Connection.Ask));
            Link.Shared[0] = Link.Version;
            Set(Connection.Call, Marshal.GetFunctionPointerForDelegate(Caller));
            Set(Connection.Shared, GCHandle.Alloc(Link.Shared, GCHandleType.Pinned).AddrOfPinnedObject());
            Set(Connection.SharedCount, (IntPtr)Link.Shared.Length);
            try
            {
                gameType = OnlyGameIn(Assembly.Load(Marshal.PtrToStringUTF8(Get(Connection.AssemblyName))!));
                Layout.RefuseFields(gameType, BindingFlags.Instance | BindingFlags.Static);
            }
            catch (Exception error)
            {
                Set(Connection.Problem, Marshal.StringToCoTaskMemUTF8(error.Message));
            }
            return size;
        }

        static Type OnlyGameIn(Assembly assembly)
        {
            Type?[] types;
            string unloaded = "";
            // The assembly may also hold engine classes, such as a MonoBehaviour, that cannot be loaded here.
            try
            {
                types = assembly.GetTypes();
            }
            catch (ReflectionTypeLoadException error)
            {
                types = error.Types;
                unloaded = "; some of its classes do not load: " + error.LoaderExceptions[0]?.Message.TrimEnd();
            }
            Type?[] games = Array.FindAll(types, type => typeof(IGame).IsAssignableFrom(type) && !type!.IsAbstract);
            if (games.Length == 1) return games[0]!;
            throw new InvalidOperationException(games.Length == 0
                ? "has no class that derives from Netplay.Game" + unloaded
                : $"has more than one game, {games[0]} and {games[1]}; give each an assembly of its own");
        }

        static void Answer()
        {
            try
            {
                double[] shared = Link.Shared;
                var code = (Call)(int)shared[0];
                int number = (int)shared[1];
                if (code == Call.Think) newest.Bots[number]();
                else if (code == Call.Create) Create(number);
                else Worlds[number].Answer(code, (int)shared[2], (int)shared[3]);
            }
            catch (Exception error)
            {
                Report(error);
            }
        }

        static void Create(int number)
        {
            newest = new World(gameType);
            if (number == Worlds.Count) Worlds.Add(newest);
            else Worlds[number] = newest;
            Link.Shared[0] = newest.OverriddenCalls + World.HasListUndeclared;
        }

        static void Report(Exception error)
        {
            while (error is TargetInvocationException or TypeInitializationException && error.InnerException != null)
                error = error.InnerException;
            Link.Send(Ask.Throw, error.GetType().Name + ": " + error.Message.TrimEnd(), error.ToString());
        }
    }
}
