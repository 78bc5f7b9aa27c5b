#nullable enable

namespace Netplay.Internal
{
    using System;
    using System.Collections.Generic;
    using System.Reflection;
    using System.Reflection.Emit;
    using System.Text;

    /// <summary>Copies the [Field] members of a class to and from an array of doubles. Reflection is too slow for every
    /// tick, so the copying code is generated once.</summary>
    sealed class Layout
    {
        const BindingFlags OfInstance = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;

        static readonly Dictionary<Type, Layout> Known = new Dictionary<Type, Layout>();

        readonly List<string> names = new List<string>();
        readonly List<double[]> declarations = new List<double[]>();
        readonly ILGenerator writing, reading;

        Layout(Type type)
        {
            Type[] parameters = { typeof(object), typeof(double[]), typeof(int) };
            var write = new DynamicMethod("Write" + type.Name, null, parameters, typeof(Layout), true);
            var read = new DynamicMethod("Read" + type.Name, null, parameters, typeof(Layout), true);
            writing = write.GetILGenerator();
            reading = read.GetILGenerator();
            RefuseFields(type, BindingFlags.Static);
            foreach (FieldInfo field in FieldsOf(type))
                if (field.GetCustomAttribute<FieldAttribute>() is { } mark)
                    Add(new[] { field }, mark, mark.Name ?? SnakeCase(field.Name));
            writing.Emit(OpCodes.Ret);
            reading.Emit(OpCodes.Ret);
            Write = (Copy)write.CreateDelegate(typeof(Copy));
            Read = (Copy)read.CreateDelegate(typeof(Copy));
        }

        public delegate void Copy(object entity, double[] values, int at);

        enum WireType { Float, Vec3, Bool, Int, Quaternion = 5, Bytes }

        public Copy Write { get; }
        public Copy Read { get; }
        public int ValueCount { get; private set; }

        public static Layout Of(Type type) =>
            Known.TryGetValue(type, out Layout? layout) ? layout : Known[type] = new Layout(type);

        /// <summary>Also removes a private field's underscore and a backing field's decoration.</summary>
        public static string SnakeCase(string name)
        {
            name = name.Split('>')[0].TrimStart('<', '_');
            var snake = new StringBuilder();
            for (int at = 0; at < name.Length; at++)
            {
                if (at > 0 && char.IsUpper(name[at]) && (char.IsLower(name[at - 1]) || char.IsDigit(name[at - 1])))
                    snake.Append('_');
                snake.Append(char.ToLowerInvariant(name[at]));
            }
            return snake.ToString();
        }

        /// <summary>Throws for a [Field] that is static or is on the Game itself: it would never be sent.</summary>
        public static void RefuseFields(Type type, BindingFlags which)
        {
            foreach (FieldInfo field in type.GetFields(which | BindingFlags.Public | BindingFlags.NonPublic))
            {
                if (!field.IsDefined(typeof(FieldAttribute))) continue;
                throw new NotSupportedException(
                    $"{type.Name}.{field.Name} cannot be a [Field]; make it a member of a player or another entity");
            }
        }

        public void Declare(Ask code)
        {
            for (int index = 0; index < names.Count; index++) Link.Send(code, names[index], "", declarations[index]);
        }

        /// <summary>All instance fields in order of declaration, with those of a base class first.</summary>
        public static List<FieldInfo> FieldsOf(Type type)
        {
            var own = new List<FieldInfo>(type.GetFields(OfInstance | BindingFlags.DeclaredOnly));
            own.Sort((a, b) => a.MetadataToken - b.MetadataToken);
            if (type.BaseType != null) own.InsertRange(0, FieldsOf(type.BaseType));
            return own;
        }

        static bool IsReal(Type type) => type == typeof(double) || type == typeof(float);

        static FieldInfo[] Within(FieldInfo[] path, FieldInfo part) => new List<FieldInfo>(path) { part }.ToArray();

        static WireType? WireTypeOf(Type type)
        {
            if (IsReal(type)) return WireType.Float;
            if (type == typeof(bool)) return WireType.Bool;
            if (type == typeof(byte[])) return WireType.Bytes;
            if (type.IsPrimitive || type.IsEnum) return WireType.Int;
            string parts = "";
            foreach (FieldInfo part in FieldsOf(type)) parts += IsReal(part.FieldType) ? SnakeCase(part.Name) : "?";
            if (parts == "xyz") return WireType.Vec3;
            bool isRotation = type.Name.Contains("Quat", StringComparison.OrdinalIgnoreCase);
            return parts == "xyzw" && isRotation ? WireType.Quaternion : null;
        }

        /// <summary>The path leads from the class, through any structs, to the field.</summary>
        void Add(FieldInfo[] path, FieldAttribute mark, string name)
        {
            FieldInfo field = path[path.Length - 1];
            Type type = field.FieldType;
            if (!type.IsValueType && type != typeof(byte[]))
                throw new NotSupportedException($"{field.DeclaringType!.Name}.{field.Name} is a {type.Name}; " +
                    "a [Field] must be a number, an enum, a bool, a byte[] or a struct of these");
            WireType? wireType = WireTypeOf(type);
            if (wireType == null)
            {
                foreach (FieldInfo part in FieldsOf(type))
                {
                    FieldAttribute? own = part.GetCustomAttribute<FieldAttribute>();
                    Add(Within(path, part), own ?? mark, own?.Name ?? name + "_" + SnakeCase(part.Name));
                }
                return;
            }
            int flags = mark.Shoots ? 1 : 0;
            names.Add(name);
            declarations.Add(new[] { (int)wireType, mark.Min, mark.Max, mark.Precision, mark.Size, flags });
            if (wireType == WireType.Bytes) EmitBytes(path, mark.Size);
            else if (type.IsPrimitive || type.IsEnum) EmitNumber(path);
            else foreach (FieldInfo part in FieldsOf(type)) EmitNumber(Within(path, part));
        }

        static void EmitOwner(ILGenerator code, FieldInfo[] path)
        {
            code.Emit(OpCodes.Ldarg_0);
            code.Emit(OpCodes.Castclass, path[0].DeclaringType!);
            for (int step = 0; step < path.Length - 1; step++) code.Emit(OpCodes.Ldflda, path[step]);
        }

        void EmitPlace(ILGenerator code)
        {
            code.Emit(OpCodes.Ldarg_1);
            code.Emit(OpCodes.Ldarg_2);
            code.Emit(OpCodes.Ldc_I4, ValueCount);
            code.Emit(OpCodes.Add);
        }

        void EmitNumber(FieldInfo[] path)
        {
            FieldInfo field = path[path.Length - 1];
            TypeCode type = Type.GetTypeCode(field.FieldType);
            EmitPlace(writing);
            EmitOwner(writing, path);
            writing.Emit(OpCodes.Ldfld, field);
            if (type == TypeCode.UInt32 || type == TypeCode.UInt64) writing.Emit(OpCodes.Conv_R_Un);
            writing.Emit(OpCodes.Conv_R8);
            writing.Emit(OpCodes.Stelem_R8);

            EmitOwner(reading, path);
            EmitPlace(reading);
            reading.Emit(OpCodes.Ldelem_R8);
            if (type != TypeCode.Double) reading.Emit(type == TypeCode.Single ? OpCodes.Conv_R4 : OpCodes.Conv_I8);
            if (type < TypeCode.Int64) reading.Emit(OpCodes.Conv_I4);
            reading.Emit(OpCodes.Stfld, field);
            ValueCount++;
        }

        void EmitBytes(FieldInfo[] path, int size)
        {
            foreach (ILGenerator code in new[] { writing, reading })
            {
                EmitOwner(code, path);
                code.Emit(OpCodes.Ldflda, path[path.Length - 1]);
                EmitPlace(code);
                code.Emit(OpCodes.Ldc_I4, size);
                string method = code == writing ? nameof(WriteBytes) : nameof(ReadBytes);
                code.Emit(OpCodes.Call, typeof(Layout).GetMethod(method)!);
            }
            ValueCount += size;
        }

        public static void WriteBytes(ref byte[]? bytes, double[] values, int at, int size)
        {
            bytes ??= new byte[size];
            if (bytes.Length != size)
                throw new InvalidOperationException($"a field of {size} bytes holds {bytes.Length}");
            for (int index = 0; index < size; index++) values[at + index] = bytes[index];
        }

        // This allocates a new array, because the game may have stored the old one in two places.
        public static void ReadBytes(ref byte[] bytes, double[] values, int at, int size)
        {
            bytes = new byte[size];
            for (int index = 0; index < size; index++) bytes[index] = (byte)values[at + index];
        }
    }
}
