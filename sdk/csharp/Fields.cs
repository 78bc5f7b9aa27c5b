#nullable enable

namespace Netplay
{
    using System;

    /// <summary>Marks a field of a state or an input to be sent over the network. It may be a number, an enum, a bool,
    /// a byte[], any engine's vector or quaternion, or another struct of these.</summary>
    [AttributeUsage(AttributeTargets.Field)]
    public sealed class FieldAttribute : Attribute
    {
        /// <summary>For a bool, a quaternion, a byte[], or a struct whose own fields have ranges.</summary>
        public FieldAttribute() { }

        /// <summary>For a whole number or an enum.</summary>
        public FieldAttribute(double min, double max) : this(min, max, 0) { }

        /// <summary>For a float, a double, or each part of a vector.</summary>
        public FieldAttribute(double min, double max, double precision) =>
            (Min, Max, Precision) = (min, max, precision);

        public double Min { get; }
        public double Max { get; }
        public double Precision { get; }
        /// <summary>The length of a byte[], or the bits per sent component of a quaternion (10 by default).</summary>
        public int Size { get; set; }
        /// <summary>The field's name in netplay. The default is its C# name in snake_case, prefixed with the name of
        /// any struct field that contains it.</summary>
        public string? Name { get; set; }
        /// <summary>For an input: while it is set, the command may shoot.</summary>
        public bool Shoots { get; set; }
    }

    /// <summary>Says how netplay treats the entities of a class.</summary>
    [AttributeUsage(AttributeTargets.Class)]
    public sealed class KindAttribute : Attribute
    {
        /// <summary>The kind's name in results. The default is the class name in snake_case.</summary>
        public string? Name { get; set; }
        /// <summary>Clients simulate a copy, so that their own player can interact with it.</summary>
        public bool Predicted { get; set; }
        /// <summary>Shots can hit it, and the host rewinds it for lag compensation.</summary>
        public bool Compensated { get; set; }
        /// <summary>The radius of the hit sphere, in metres (0.5 by default).</summary>
        public double HitRadius { get; set; }
    }

    public struct Vec3
    {
        public double X, Y, Z;

        public Vec3(double x, double y, double z) => (X, Y, Z) = (x, y, z);
    }
}
