using System.Collections.Concurrent;
using System.Net;
using System.Net.Sockets;

namespace Arena;

/// <summary>A UDP socket with a network thread, which queues each packet for the game's next tick.</summary>
sealed class Transport : IDisposable
{
    readonly UdpClient socket;
    readonly ConcurrentQueue<(IPEndPoint From, byte[] Bytes)> inbox = new();

    public Transport(int port)
    {
        socket = new UdpClient(new IPEndPoint(IPAddress.Loopback, port));
        new Thread(ReceiveForever) { IsBackground = true }.Start();
    }

    public void Dispose() => socket.Dispose();

    public void Send(IPEndPoint to, Action<BinaryWriter> write)
    {
        using MemoryStream bytes = new();
        write(new BinaryWriter(bytes));
        socket.Send(bytes.ToArray(), to);
    }

    /// <summary>The packets that have arrived since the last call.</summary>
    public IEnumerable<(IPEndPoint From, BinaryReader Packet)> Received()
    {
        while (inbox.TryDequeue(out var received))
            yield return (received.From, new BinaryReader(new MemoryStream(received.Bytes)));
    }

    void ReceiveForever()
    {
        while (true)
        {
            IPEndPoint? from = null;
            byte[] bytes = socket.Receive(ref from);
            inbox.Enqueue((from, bytes));
        }
    }
}
