// As probes.c.
using System;
using System.Globalization;
using Netplay;

var commas = (CultureInfo)CultureInfo.InvariantCulture.Clone();
commas.NumberFormat.NumberDecimalSeparator = ",";
CultureInfo.CurrentCulture = commas;

string line = Console.ReadLine() ?? "";
double now = Probe.Now;
Probe.State(1, (0, 0, 0), "drone", now - 1);
Probe.State(1, (2, 0, 0), "drone", now);
Probe.Predict(3, 7, (0, 0, 0));
Probe.Apply(3, 7, (Probe.ReadInput(line, "move_x"), 0, Probe.ReadInput(line, "x")));
Probe.Correct(3, (0, 0, 0), (0f, 3f, 4f));
Probe.Draw(3, 1, (1, 1.5, 0), now - 0.5);
Probe.Draw(3, 2, (0, 0, 0));
Probe.Tick(3, 9, long.MinValue);
Probe.Rollback(3, 4);
Probe.Leave(3);
