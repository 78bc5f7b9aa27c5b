#nullable enable

namespace Netplay.Internal
{
    using System;
    using System.Runtime.InteropServices;

    // netplay's cli/runtimes/bridge.h says what each code means, and which arguments it takes.
    enum Call
    {
        Create, Destroy, AddPlayer, RemovePlayer, ApplyInput, Step, Save, Restore, Remove, Hit, Think,
        SaveWorld, LoadWorld, ListUndeclared,
    }

    enum Ask { Throw, Shoot, PlayEffect, Measure, Setting, TextSetting, Input, Kind, Field, Effect, Metric, Bot }

    /// <summary>Calls from the SDK into netplay. Numbers are passed both ways in Shared.</summary>
    static class Link
    {
        public const int Version = 2;
        public const int FirstValue = 8;

        public static readonly double[] Shared = new double[1 << 20];
        public static AskFunction AskNetplay = null!;

        public delegate IntPtr AskFunction(IntPtr name, IntPtr text);

        /// <summary>Sends a request, and returns netplay's numeric answer.</summary>
        public static double Send(Ask code, double first, double second = 0)
        {
            Shared[0] = (int)code;
            Shared[1] = first;
            Shared[2] = second;
            AskNetplay(IntPtr.Zero, IntPtr.Zero);
            return Shared[0];
        }

        /// <summary>Sends a request, and returns netplay's text answer. A numeric answer is in Shared[0].</summary>
        public static string? Send(Ask code, string name, string text, params double[] numbers)
        {
            Shared[0] = (int)code;
            numbers.CopyTo(Shared, 1);
            IntPtr nameBytes = Marshal.StringToCoTaskMemUTF8(name), textBytes = Marshal.StringToCoTaskMemUTF8(text);
            IntPtr answer = AskNetplay(nameBytes, textBytes);
            Marshal.FreeCoTaskMem(nameBytes);
            Marshal.FreeCoTaskMem(textBytes);
            return Marshal.PtrToStringUTF8(answer);
        }

        public static void PutBytes(byte[] bytes)
        {
            if (bytes.Length > (Shared.Length - FirstValue) * sizeof(double))
                throw new InvalidOperationException($"SaveWorld gives {bytes.Length} B, and must stay under 8 MB");
            Buffer.BlockCopy(bytes, 0, Shared, FirstValue * sizeof(double), bytes.Length);
            Shared[0] = bytes.Length;
        }

        public static byte[] TakeBytes(int count)
        {
            var bytes = new byte[count];
            Buffer.BlockCopy(Shared, FirstValue * sizeof(double), bytes, 0, count);
            return bytes;
        }

        public static Vec3 Vec3At(int at) => new Vec3(Shared[at], Shared[at + 1], Shared[at + 2]);
    }
}
