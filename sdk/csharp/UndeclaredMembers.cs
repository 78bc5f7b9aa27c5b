#nullable enable

namespace Netplay.Internal
{
    using System;
    using System.Collections.Generic;
    using System.Linq;
    using System.Reflection;
    using System.Runtime.CompilerServices;
    using System.Text;

    /// <summary>Lists the members of a game and of its entities that are not a [Field], each with a hash of its value.
    /// `netplay check` compares the lists of two ticks, and names the members that changed.</summary>
    sealed class UndeclaredMembers
    {
        const BindingFlags OfType =
            BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;
        // A member may lead to a whole physics engine, or back to itself.
        const int MaxDepth = 6, MaxValues = 2000, MaxLetters = 1 << 20;

        readonly StringBuilder lines = new StringBuilder();
        /// <summary>These objects are listed separately, so a reference to one is not followed.</summary>
        readonly HashSet<object> owners = new HashSet<object>(new ByIdentity());
        int digest, valuesLeft;

        public static byte[] Of(object game, List<Entities> kinds)
        {
            var list = new UndeclaredMembers();
            list.owners.Add(game);
            foreach (Entities kind in kinds) list.owners.UnionWith(kind.Items.OfType<object>());
            list.Add("", game);
            foreach (Entities kind in kinds)
            {
                for (int index = 0; index < kind.Capacity && list.lines.Length < MaxLetters; index++)
                    if (kind.Items[index] is { } entity) list.Add($"{kind.Name} {index}", entity);
            }
            return Encoding.UTF8.GetBytes(list.lines.ToString());
        }

        static bool IsOfSdk(Type type) => type.Namespace is "Netplay" or "Netplay.Internal" && !type.IsValueType;

        void Add(string owner, object holder)
        {
            Type type = holder.GetType();
            foreach (FieldInfo field in Layout.FieldsOf(type).Concat(type.GetFields(OfType)))
            {
                if (field.IsLiteral || field.IsDefined(typeof(FieldAttribute)) || IsOfSdk(field.DeclaringType!))
                    continue;
                digest = 0;
                valuesLeft = MaxValues;
                Digest(field.GetValue(holder), MaxDepth);
                // The field behind a property is named like <Cooldown>k__BackingField.
                string name = field.Name.Split('>')[0].TrimStart('<');
                lines.Append(owner + "\t" + field.DeclaringType!.Name + "." + name + "\t").Append(digest).Append('\n');
            }
        }

        void Digest(object? value, int depth)
        {
            if (valuesLeft-- <= 0 || value is null or Delegate or Pointer or MemberInfo) return;
            Type type = value.GetType();
            if (type.IsPrimitive || type.IsEnum || value is string)
            {
                digest = HashCode.Combine(digest, value);
            }
            else if (owners.Contains(value))
            {
                digest = HashCode.Combine(digest, RuntimeHelpers.GetHashCode(value));
            }
            else if (depth > 0 && value is Array items)
            {
                digest = HashCode.Combine(digest, items.Length);
                foreach (object? item in items.Cast<object?>().Take(MaxValues)) Digest(item, depth - 1);
            }
            else if (depth > 0 && !IsOfSdk(type))
            {
                foreach (FieldInfo part in Layout.FieldsOf(type)) Digest(part.GetValue(value), depth - 1);
            }
        }

        sealed class ByIdentity : IEqualityComparer<object>
        {
            bool IEqualityComparer<object>.Equals(object? x, object? y) => ReferenceEquals(x, y);

            int IEqualityComparer<object>.GetHashCode(object obj) => RuntimeHelpers.GetHashCode(obj);
        }
    }
}
