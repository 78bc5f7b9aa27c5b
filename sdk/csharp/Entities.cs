#nullable enable

namespace Netplay
{
    using System;
    using System.Collections;
    using System.Collections.Generic;
    using System.Reflection;
    using Netplay.Internal;

    /// <summary>The entities of one kind in a world, as netplay sees them.</summary>
    public abstract class Entities
    {
        readonly KindAttribute traits;
        readonly int[] spawns;
        readonly bool maySpawn;

        private protected Entities(Type type, int count, bool maySpawn)
        {
            this.maySpawn = maySpawn;
            traits = type.GetCustomAttribute<KindAttribute>() ?? new KindAttribute();
            Name = traits.Name ?? Layout.SnakeCase(type.Name);
            Layout = Layout.Of(type);
            Items = new object?[count];
            spawns = new int[count];
        }

        /// <summary>The kind's name in results.</summary>
        public string Name { get; }
        /// <summary>Indices are below this.</summary>
        public int Capacity => Items.Length;
        internal Layout Layout { get; }
        internal object?[] Items { get; }

        public void Remove(int index) => Items[index] = null;

        internal abstract object Make();

        internal object SpawnAt(int index)
        {
            // An entity that a client spawned would never be corrected or removed by a snapshot.
            if (!maySpawn) throw new InvalidOperationException($"only the host may spawn a {Name}; test IsHost first");
            if (index < 0 || index >= Capacity)
                throw new InvalidOperationException($"there is no room for that {Name}; its count is {Capacity}");
            spawns[index]++;
            return Items[index] = Make();
        }

        internal void Declare()
        {
            int flags = (traits.Compensated ? 1 : 0) + (traits.Predicted ? 2 : 0);
            Link.Send(Ask.Kind, Name, "", Capacity, flags, traits.HitRadius);
            Layout.Declare(Ask.Field);
        }

        internal int Save(int index)
        {
            if (Items[index] is not { } item) return 0;
            Layout.Write(item, Link.Shared, Link.FirstValue);
            return spawns[index] + 1;
        }

        internal void Restore(int index) => Layout.Read(Items[index] ??= Make(), Link.Shared, Link.FirstValue);
    }

    /// <summary>The entities of one kind in a world, in order of index.</summary>
    public sealed class Entities<T> : Entities, IEnumerable<T> where T : class, new()
    {
        internal Entities(int count, bool maySpawn) : base(typeof(T), count, maySpawn) { }

        /// <summary>The entity at this index, or null if there is none.</summary>
        public T? this[int index] => (T?)Items[index];

        /// <summary>Creates an entity at the first free index.</summary>
        public T Spawn() => Spawn(Array.IndexOf(Items, null));

        /// <summary>Creates an entity, replacing any at this index. Clients do not interpolate to it.</summary>
        public T Spawn(int index) => (T)SpawnAt(index);

        /// <summary>Returns the entity's index, or -1 if it has been removed.</summary>
        public int IndexOf(T entity) => Array.FindIndex(Items, item => item == entity);

        public IEnumerator<T> GetEnumerator()
        {
            foreach (object? item in Items)
                if (item != null) yield return (T)item;
        }

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        internal override object Make() => new T();
    }
}
