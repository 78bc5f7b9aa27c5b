// usage: dotnet out/Arena.dll server PORT SEND_RATE
//        dotnet out/Arena.dll client HOST PORT PLAYER FAULT
using System.Diagnostics;
using System.Globalization;
using System.Net;
using Arena;

int Number(int index) => int.Parse(args[index], CultureInfo.InvariantCulture);

bool isServer = args[0] == "server";
using Transport transport = new(isServer ? Number(1) : 0);
Action<int> runTick = isServer
    ? new Server(transport, Number(2)).Tick
    : new Client(transport, IPEndPoint.Parse($"{args[1]}:{args[2]}"), Number(3), args[4] == "true").Tick;

Stopwatch clock = Stopwatch.StartNew();
for (int tick = 1; ; tick++)
{
    double waitMs = 1000.0 * tick / Command.TickRate - clock.Elapsed.TotalMilliseconds;
    if (waitMs > 0) Thread.Sleep((int)Math.Ceiling(waitMs));
    runTick(tick);
}
