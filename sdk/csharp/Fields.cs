#nullable enable

namespace Netplay
{
    using System;

    /// <summary>
    /// Puts a field of a state or an input on the wire. It may be a number, an enum, a bool, a byte[], a vector or a
    /// quaternion of any engine, or another struct of these.
    /// </summary>
    [AttributeUsage(AttributeTargets.Field)]
    public sealed class FieldAttribute : Attribute
    {
        /// <summary>For a bool, a quaternion, a byte[], or a struct whose own fields have ranges.</summary>
        public FieldAttribute() { }

        /// <summary>For a whole number or an enum.</summary>
        public FieldAttribute(double min, double max) : this(min, max, 0) { }

        /// <summary>For a float, a double, or each part of a vector.</summary>
        public FieldAttribute(double min, double max, double precision)
        {
            Min = min;
            Max = max;
            Precision = precision;
        }

        public double Min { get; }
        public double Max { get; }
        public double Precision { get; }
        /// <summary>The length of a byte[], or the bits for each of three parts of a quaternion (10).</summary>
        public int Size { get; set; }
        /// <summary>
        /// What netplay calls it. Otherwise that is its name in snake_case, after any struct's that holds it.
        /// </summary>
        public string? Name { get; set; }
        /// <summary>For an input: while it is set, the command may shoot.</summary>
        public bool Shoots { get; set; }
    }

    /// <summary>Says how netplay treats the entities of a class.</summary>
    [AttributeUsage(AttributeTargets.Class)]
    public sealed class KindAttribute : Attribute
    {
        /// <summary>What results call them. Otherwise that is the name of the class in snake_case.</summary>
        public string? Name { get; set; }
        /// <summary>Clients keep a copy in their own world, so that their player can meet it.</summary>
        public bool Predicted { get; set; }
        /// <summary>Shots can hit it, and the host rewinds it for them.</summary>
        public bool Compensated { get; set; }
        /// <summary>Of the sphere that shots test, in metres (0.5).</summary>
        public double HitRadius { get; set; }
    }

    public struct Vec3
    {
        public double X, Y, Z;

        public Vec3(double x, double y, double z)
        {
            X = x;
            Y = y;
            Z = z;
        }
    }
}
