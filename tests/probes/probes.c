/* A prediction that is off by the bot's move_x, a correction of 5 m, a drone drawn 1.5 m above its path, and a
 * rollback of 4 ticks. It is compiled both as C and as C++. */
#include <netplay/probe.h>

int main(void) {
  char line[256];
  if (!fgets(line, sizeof line, stdin)) return 1;
  const double origin[3] = {0, 0, 0};
  const double flown[3] = {2, 0, 0};
  const double applied[3] = {netplay_read_input(line, "move_x"), 0, netplay_read_input(line, "x")};
  const double corrected[3] = {0, 3, 4};
  const double drawn[3] = {1, 1.5, 0};
  const double now = netplay_now();
  netplay_probe_state(1, origin, "drone", now - 1);
  netplay_probe_state(1, flown, "drone", now);
  const netplay_probe_field expected[2] = {{"velocity", flown, 3}, {"stamina", flown, 1}};
  const netplay_probe_field actual[2] = {{"velocity", drawn, 3}, {"stamina", flown, 1}};
  netplay_probe_predict(3, 6, origin);
  netplay_probe_apply(3, 6, applied);
  netplay_probe_command("predict", 3, 7, origin, expected, 2);
  netplay_probe_command("apply", 3, 7, applied, actual, 2);
  netplay_probe_message(3, "voice", 80, "up");
  netplay_probe_metric("frame_time", 16.5, "ms");
  netplay_probe_correct(3, origin, corrected);
  netplay_probe_draw(3, 1, drawn, now - 0.5);
  netplay_probe_draw(3, 2, origin, 0);
  netplay_probe_tick(3, 9, 18446744073709551615ULL);
  netplay_probe_rollback(3, 4);
  netplay_probe_leave(3);
  return 0;
}
