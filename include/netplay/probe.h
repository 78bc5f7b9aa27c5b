/* Prints the lines that `netplay live` and `netplay measure` read. It needs no other file, and is C11 or C++17.
 *
 * A position is three doubles, in metres. Numbers follow the C locale, so leave LC_NUMERIC as it is. */
#ifndef NETPLAY_PROBE_H
#define NETPLAY_PROBE_H

/* NOLINTBEGIN: it is C. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef __MINGW32__
#include <sys/time.h>
#endif

/* Unix time in seconds: the clock of every probe. */
static inline double netplay_now(void) {
#ifdef __MINGW32__
  /* MinGW has no timespec_get with msvcrt. Its seconds have 32 bits, which last past 2038 only if read as unsigned. */
  struct timeval now;
  gettimeofday(&now, NULL);
  return (double)(unsigned long)now.tv_sec + (double)now.tv_usec / 1e6;
#else
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
#endif
}

#define NETPLAY_PROBE_AXES "[%.9g,%.9g,%.9g]" /* The printf format of a position. */
#define NETPLAY_PROBE_PRINT(type, t, keys, ...) \
  (printf("@netplay {\"type\":\"" type "\",\"t\":%.6f," keys "}\n", t, __VA_ARGS__), (void)fflush(stdout))

/* A part of the player's state besides its position, such as {"velocity", velocity, 3}. With these, netplay names the
 * field that a client mispredicts. A game may have 32 fields, of up to 16 numbers each. */
typedef struct netplay_probe_field {
  const char* name;
  const double* values;
  int count;
} netplay_probe_field;

/* Call it in place of the next two functions to give fields. `type` is "predict" or "apply". */
static inline void netplay_probe_command(const char* type, unsigned long long player, long long command,
                                         const double* at, const netplay_probe_field* fields, int field_count) {
  char text[32 * (70 + 16 * 18)];
  size_t used = 0;
  for (int field = 0; field < field_count && field < 32; ++field) {
    used += (size_t)snprintf(text + used, sizeof text - used, "%s\"%.64s\":[", field ? "," : "", fields[field].name);
    for (int part = 0; part < fields[field].count && part < 16; ++part)
      used += (size_t)snprintf(text + used, sizeof text - used, "%s%.9g", part ? "," : "", fields[field].values[part]);
    text[used++] = ']';
  }
  text[used] = '\0';
  printf("@netplay {\"type\":\"%s\",\"t\":%.6f,\"player\":%llu,\"command\":%lld,\"position\":" NETPLAY_PROBE_AXES
         ",\"fields\":{%s}}\n",
         type, netplay_now(), player, command, at[0], at[1], at[2], text);
  fflush(stdout);
}

/* Call on a client when it first runs command number `command`, not in a replay. `at` is the predicted result. */
static inline void netplay_probe_predict(unsigned long long player, long long command, const double* at) {
  netplay_probe_command("predict", player, command, at, NULL, 0);
}

/* Call on the server when it has run a player's command number `command`. `at` is the player's position afterwards. */
static inline void netplay_probe_apply(unsigned long long player, long long command, const double* at) {
  netplay_probe_command("apply", player, command, at, NULL, 0);
}

/* Call on a client at each reconciliation, even one that moves nothing, with the position before and after. */
static inline void netplay_probe_correct(unsigned long long player, const double* from, const double* to) {
  NETPLAY_PROBE_PRINT("correct", netplay_now(),
                      "\"player\":%llu,\"from\":" NETPLAY_PROBE_AXES ",\"to\":" NETPLAY_PROBE_AXES, player, from[0],
                      from[1], from[2], to[0], to[1], to[2]);
}

/* Call on the server for each entity at each tick. `kind` is a type such as "rocket". `t` is the tick's Unix time. */
static inline void netplay_probe_state(long long entity, const double* at, const char* kind, double t) {
  NETPLAY_PROBE_PRINT("state", t, "\"entity\":%lld,\"position\":" NETPLAY_PROBE_AXES ",\"kind\":\"%s\"", entity, at[0],
                      at[1], at[2], kind);
}

/* Call on a client for each remote entity in each frame. `shown` is the server time being rendered, or 0 if unknown. */
static inline void netplay_probe_draw(unsigned long long player, long long entity, const double* at, double shown) {
  char time_shown[32] = "null";
  if (shown != 0) snprintf(time_shown, sizeof time_shown, "%.6f", shown);
  NETPLAY_PROBE_PRINT("draw", netplay_now(),
                      "\"player\":%llu,\"entity\":%lld,\"position\":" NETPLAY_PROBE_AXES ",\"shown\":%s", player,
                      entity, at[0], at[1], at[2], time_shown);
}

/* Call on a client, or on the server for it, when its player leaves the game. */
static inline void netplay_probe_leave(unsigned long long player) {
  NETPLAY_PROBE_PRINT("leave", netplay_now(), "\"player\":%llu", player);
}

/* Call on a peer for every tick, in order, once no rollback can change it. `checksum` is of the state after it. */
static inline void netplay_probe_tick(unsigned long long player, long long tick, unsigned long long checksum) {
  NETPLAY_PROBE_PRINT("tick", netplay_now(), "\"player\":%llu,\"tick\":%lld,\"checksum\":%llu", player, tick, checksum);
}

/* Call on a peer at each rollback. `depth` is the number of ticks that it simulates again. */
static inline void netplay_probe_rollback(unsigned long long player, int depth) {
  NETPLAY_PROBE_PRINT("rollback", netplay_now(), "\"player\":%llu,\"depth\":%d", player, depth);
}

/* Call where a message is sent. `direction` is "down" for one to the player, and "up" for one from it. */
static inline void netplay_probe_message(unsigned long long player, const char* name, long long bytes,
                                         const char* direction) {
  NETPLAY_PROBE_PRINT("message", netplay_now(), "\"player\":%llu,\"name\":\"%s\",\"bytes\":%lld,\"direction\":\"%s\"",
                      player, name, bytes, direction);
}

/* Call anywhere with a sample of a figure of your own, which rules name as game.NAME. `unit` may be "". */
static inline void netplay_probe_metric(const char* name, double value, const char* unit) {
  NETPLAY_PROBE_PRINT("metric", netplay_now(), "\"name\":\"%s\",\"value\":%.9g,\"unit\":\"%s\"", name, value, unit);
}

/* Returns the bot's input `name` from `line`, the latest JSON line of standard input, or 0 if the line lacks it. */
static inline double netplay_read_input(const char* line, const char* name) {
  char key[256];
  snprintf(key, sizeof key, "\"%s\":", name);
  const char* found = strstr(line, key);
  return found ? strtod(found + strlen(key), NULL) : 0;
}
/* NOLINTEND */

#endif
