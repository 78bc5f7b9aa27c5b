/* A hovercraft. It keeps its momentum, so the error from one lost command grows until a snapshot corrects it. */
#include <math.h>
#include <netplay/game.h>
#include <stdlib.h>
#include <string.h>

/* Indexes into a command and into a craft's state, in the order in which describe declares their fields. */
enum { THROTTLE, STEER };
enum { X, Y, Z, VX, VY, VZ, HEADING, N_VALUES };
static const double WALL = 100, TOP_SPEED = 30, DRAG = 0.3, TURN_RATE = 2.5, PI = 3.141592653589793;

typedef struct {
  netplay_env* env;
  double thrust;
  double craft[][N_VALUES];
} world;

static void describe(void* context, netplay_schema* s) {
  (void)context;
  s->setting(s, &(netplay_setting){.name = "thrust", .fallback = 12, .max = 100, .help = "Acceleration, in m/s^2"});
  s->input(s, &(netplay_field){"throttle", NETPLAY_FLOAT, .min = -1, .max = 1, .precision = 0.01});
  s->input(s, &(netplay_field){"steer", NETPLAY_FLOAT, .min = -1, .max = 1, .precision = 0.01});
  s->kind(s, &(netplay_kind){.name = "craft"});
  s->field(s, &(netplay_field){"position", NETPLAY_VEC3, .min = -WALL, .max = WALL, .precision = 0.001});
  s->field(s, &(netplay_field){"velocity", NETPLAY_VEC3, .min = -TOP_SPEED, .max = TOP_SPEED, .precision = 0.001});
  s->field(s, &(netplay_field){"heading", NETPLAY_FLOAT, .min = -PI, .max = PI, .precision = 0.0001});
  s->metric(s, "speed", "m/s");
}

static void* create_world(void* context, netplay_env* env) {
  (void)context;
  world* w = calloc(1, sizeof *w + env->player_count * sizeof w->craft[0]);
  if (w) *w = (world){env, env->setting(env, "thrust")};
  return w;
}

static void add_player(void* self, uint32_t player) {
  world* w = self;
  memset(w->craft[player], 0, sizeof w->craft[player]);
  w->craft[player][X] = WALL * player / w->env->player_count;
}

static void remove_player(void* self, uint32_t player) { (void)self, (void)player; }

/* Moves a craft along one axis. At a wall it bounces back at half of its speed. */
static void slide(double* position, double* velocity, double push, double seconds) {
  *velocity = fmax(-TOP_SPEED, fmin(TOP_SPEED, *velocity + (push - DRAG * *velocity) * seconds));
  *position += *velocity * seconds;
  if (fabs(*position) <= WALL) return;
  *position = copysign(WALL, *position);
  *velocity *= -0.5;
}

static void apply_input(void* self, uint32_t player, const double* input) {
  world* w = self;
  double* c = w->craft[player];
  const double seconds = w->env->tick_seconds;
  c[HEADING] = remainder(c[HEADING] + input[STEER] * TURN_RATE * seconds, 2 * PI);
  slide(&c[X], &c[VX], input[THROTTLE] * w->thrust * cos(c[HEADING]), seconds);
  slide(&c[Z], &c[VZ], input[THROTTLE] * w->thrust * sin(c[HEADING]), seconds);
  w->env->measure(w->env, 0, sqrt(c[VX] * c[VX] + c[VZ] * c[VZ]));
}

static uint32_t save(void* self, uint32_t kind, uint32_t index, double* values) {
  (void)kind;
  memcpy(values, ((world*)self)->craft[index], N_VALUES * sizeof *values);
  return 1;
}

static void restore(void* self, uint32_t kind, uint32_t index, const double* values) {
  (void)kind;
  memcpy(((world*)self)->craft[index], values, N_VALUES * sizeof *values);
}

const netplay_game* netplay_game_entry(uint32_t newest_version) {
  (void)newest_version;
  static const netplay_game game = {.version = NETPLAY_GAME_VERSION,
                                    .name = "hovercraft",
                                    .describe = describe,
                                    .create_world = create_world,
                                    .destroy_world = free,
                                    .add_player = add_player,
                                    .remove_player = remove_player,
                                    .apply_input = apply_input,
                                    .save = save,
                                    .restore = restore};
  return &game;
}
