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
var applied = (Probe.ReadInput(line, "move_x"), 0, Probe.ReadInput(line, "x"));
Probe.Predict(3, 6, (0, 0, 0));
Probe.Apply(3, 6, applied);
Probe.Predict(3, 7, (0, 0, 0), ("velocity", new double[] { 2, 0, 0 }), ("stamina", new double[] { 2 }));
Probe.Apply(3, 7, applied, ("velocity", new double[] { 1, 1.5, 0 }), ("stamina", new double[] { 2 }));
Probe.Message(3, "voice", 80, "up");
Probe.Metric("frame_time", 16.5, "ms");
Probe.Correct(3, (0, 0, 0), (0f, 3f, 4f));
Probe.Draw(3, 1, (1, 1.5, 0), now - 0.5);
Probe.Draw(3, 2, (0, 0, 0));
Probe.Tick(3, 9, long.MinValue);
Probe.Rollback(3, 4);
Probe.Leave(3);
