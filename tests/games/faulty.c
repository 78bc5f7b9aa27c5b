/* A walker, broken on purpose. The setting `fault` picks how, and most faults begin with the step of `at_tick`.
 * The build makes other libraries of it, with a different table or entry point. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include <fenv.h>
#include <math.h>
#include <netplay/game.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#ifdef _WIN32
#include <windows.h>
#endif

#ifndef TABLE_VERSION
#define TABLE_VERSION NETPLAY_GAME_VERSION
#endif
/* From this tick on, a later build walks 1 cm further with each command. */
#ifndef CHANGED_FROM_TICK
#define CHANGED_FROM_TICK 1e9
#endif
#ifndef MOST_CHARGE
#define MOST_CHARGE 100
#endif

enum { PLAYER, CLOCK };
enum { X, Y, Z, CHARGE, N_VALUES };
enum { MOST_PLAYERS = 8 };

typedef struct {
  netplay_env* env;
  const char* fault;
  double at_tick;
  double tick;
  double undeclared;
  time_t made_at;
  double walkers[MOST_PLAYERS][N_VALUES];
} world;

static double shared_charge;
static double worlds_made;

static int has(const world* w, const char* fault) { return strcmp(w->fault, fault) == 0; }

static int recurse(const volatile char* above, double depth) {
  volatile char frame[1024] = {*above};
  return depth <= 0 ? 0 : recurse(frame, depth - 1) + frame[0];
}

static void fail_hard(const char* fault) {
#ifdef _WIN32
  if (strcmp(fault, "crash") == 0) *(volatile int*)NULL = 0;
  if (strcmp(fault, "killed") == 0) TerminateProcess(GetCurrentProcess(), 1);
#else
  if (strcmp(fault, "crash") == 0) (void)raise(SIGSEGV);
  if (strcmp(fault, "quick_exit") == 0) quick_exit(0);
  if (strcmp(fault, "killed") == 0) (void)raise(SIGKILL);
#endif
  if (strcmp(fault, "abort") == 0) abort();
  if (strcmp(fault, "exit") == 0) exit(0); /* NOLINT(concurrency-mt-unsafe) */
  if (strcmp(fault, "vanish") == 0) _exit(0);
  if (strcmp(fault, "vanish_in_c99") == 0) _Exit(0);
  if (strcmp(fault, "overflow") == 0) recurse("", 1e7);
  if (strcmp(fault, "hang") != 0) return;
  printf("hanging in process %d\n", (int)getpid());
  (void)fflush(stdout);
  for (int second = 0; second < 120; ++second) nanosleep(&(struct timespec){.tv_sec = 1}, NULL);
}

static void describe(void* context, netplay_schema* s) {
  (void)context;
  fail_hard(s->text_setting(s, "describe_fault", "none"));
  if (strcmp(s->text_setting(s, "fault", "none"), "chatter") == 0) puts("chatter from describe");
  s->setting(s, &(netplay_setting){.name = "at_tick", .fallback = 30});
  s->setting(s, &(netplay_setting){.name = "only_seed"});
  s->input(s, &(netplay_field){"move_x", NETPLAY_FLOAT, .min = -1, .max = 1, .precision = 0.01});
  s->kind(s, &(netplay_kind){.name = "walker"});
  s->field(s, &(netplay_field){"position", NETPLAY_VEC3, .min = -1000, .max = 1000, .precision = 0.001});
  s->field(s, &(netplay_field){"charge", NETPLAY_FLOAT, .min = 0, .max = MOST_CHARGE, .precision = 0.01});
  s->kind(s, &(netplay_kind){.name = "clock", .max_count = 1});
  s->field(s, &(netplay_field){"tick", NETPLAY_UINT, .size = 24});
}

static void* create_world(void* context, netplay_env* env) {
  (void)context;
  world* w = env->player_count <= MOST_PLAYERS ? calloc(1, sizeof *w) : NULL;
  if (!w) return NULL;
  const double only_seed = env->setting(env, "only_seed");
  w->env = env;
  w->fault = only_seed == 0 || only_seed == (double)env->seed ? env->text_setting(env, "fault") : "none";
  w->at_tick = env->setting(env, "at_tick");
  w->made_at = time(NULL);
  shared_charge = 0;
  worlds_made += 1;
  return w;
}

static void add_or_remove_player(void* self, uint32_t player) {
  memset(((world*)self)->walkers[player], 0, N_VALUES * sizeof(double));
}

static void apply_input(void* self, uint32_t player, const double* input) {
  world* w = self;
  w->walkers[player][X] += input[0] * 5 * w->env->tick_seconds + (w->tick >= CHANGED_FROM_TICK ? 0.01 : 0);
}

/* The faults show in the charge of the last player. */
static void step(void* self) {
  world* w = self;
  if (!w->env->is_host || w->tick++ < w->at_tick) return;
  double* charge = &w->walkers[w->env->player_count - 1][CHARGE];
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  if (has(w, "undeclared")) *charge = fmod(++w->undeclared, 100);
  if (has(w, "unrestored")) *charge = fmod(w->tick, 100);
  if (has(w, "rand")) *charge = 100.0 * rand() / RAND_MAX; /* NOLINT(concurrency-mt-unsafe) */
  if (has(w, "fine_clock")) *charge = (double)now.tv_nsec / 1e7;
  if (has(w, "coarse_clock")) *charge = (double)(time(NULL) % 100);
  if (has(w, "clock_at_start")) *charge = (double)(w->made_at % 100);
  if (has(w, "shared")) *charge = fmod(++shared_charge, 100);
  if (has(w, "leftover")) *charge = fmod(worlds_made, 100);
  if (has(w, "nan")) *charge = NAN;
  if (has(w, "range")) *charge = 101;
  if (has(w, "rounding_mode")) fesetround(FE_UPWARD);
  if (has(w, "chatter") && w->tick == w->at_tick + 1) puts("chatter from step");
  /* NOLINTNEXTLINE(concurrency-mt-unsafe) */
  if (has(w, "census") && w->tick == w->at_tick + 1) printf("%g worlds, drew %d\n", worlds_made, rand());
  fail_hard(w->fault);
}

static uint32_t save(void* self, uint32_t kind, uint32_t index, double* values) {
  world* w = self;
  if (kind == CLOCK) {
    values[0] = w->tick;
  } else {
    memcpy(values, w->walkers[index], (has(w, "unwritten") ? CHARGE : N_VALUES) * sizeof *values);
    if (has(w, "overrun")) values[N_VALUES] = 0;
  }
  return 1;
}

static void restore(void* self, uint32_t kind, uint32_t index, const double* values) {
  world* w = self;
  if (kind == CLOCK)
    w->tick = values[0];
  else
    memcpy(w->walkers[index], values, (has(w, "unrestored") ? CHARGE : N_VALUES) * sizeof *values);
}

static const void* save_world(void* self, size_t* size) {
  *size = sizeof(double);
  return &((world*)self)->undeclared;
}

static void load_world(void* self, const void* bytes, size_t size) { memcpy(&((world*)self)->undeclared, bytes, size); }

__attribute__((constructor)) static void on_load(void) {
  if (getenv("FAULTY_ANNOUNCES")) puts("faulty is loaded"); /* NOLINT(concurrency-mt-unsafe) */
}

__attribute__((destructor)) static void on_unload(void) {
  if (getenv("FAULTY_ANNOUNCES")) puts("faulty is unloaded"); /* NOLINT(concurrency-mt-unsafe) */
}

const netplay_game* netplay_game_entry(uint32_t newest_version) {
  (void)newest_version;
  static const netplay_game game = {.version = TABLE_VERSION,
                                    .name = "faulty",
                                    .describe = describe,
                                    .create_world = create_world,
                                    .destroy_world = free,
                                    .add_player = add_or_remove_player,
                                    .remove_player = add_or_remove_player,
                                    .apply_input = apply_input,
                                    .step = step,
                                    .save = save,
                                    .restore = restore,
                                    .save_world = save_world,
                                    .load_world = load_world};
  return &game;
}
