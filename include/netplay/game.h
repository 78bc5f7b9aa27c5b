/* The interface between netplay and a game. A game is a table of callbacks, and contains no netcode.
 *
 * netplay creates one world for the host and one for each client. It applies each player's inputs to both, copies
 * declared state from the host's world to the clients' with `save` and `restore`, and measures how far they differ.
 * To find the causes of corrections it creates a few more host and client worlds, whose players it adds and removes
 * many times. In peer-to-peer netcode every world is a host's world, and netplay rolls it back with `restore`.
 *
 * State and inputs are passed as arrays of doubles, in the order of their declaration. A field takes one value,
 * except a vec3 (3), a quaternion (4: x, y, z, w) and bytes (one for each byte).
 *
 * Later versions only add members to the ends of these structs, and netplay reads each as the table's `version`
 * defines it, so a built game keeps working. Leave unused members zero: a flag or a unit that is not defined here is
 * refused. Strings are copied. Calls into one world never overlap, and no callback may throw or jump out. Lengths are
 * metres, times are seconds, and y is up. */
#ifndef NETPLAY_GAME_H
#define NETPLAY_GAME_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming, performance-enum-size): this header is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NETPLAY_GAME_VERSION 2

#ifdef _WIN32
#define NETPLAY_EXPORT __declspec(dllexport)
#else
#define NETPLAY_EXPORT __attribute__((visibility("default")))
#endif

enum { NETPLAY_FLOAT, NETPLAY_VEC3, NETPLAY_BOOL, NETPLAY_INT, NETPLAY_UINT, NETPLAY_QUATERNION, NETPLAY_BYTES };

/* A field flag, for an input that is a single value. A command may shoot only while this input is not zero. Such a
 * command also carries the time that the player was seeing, for lag compensation. */
enum { NETPLAY_FIELD_SHOOTS = 1 };

/* An input, or a piece of an entity's state.
 *
 * Some names of state have a meaning, and must have the type that goes with it. `position` (a vec3, or any of the
 * floats position_x, position_y and position_z) is what errors are measured in; players must have one. `velocity`
 * (likewise) is used to extrapolate. The floats vertical_position and vertical_velocity stand for position_y and
 * velocity_y. `rotation` (a quaternion) is blended and measured. */
typedef struct netplay_field {
  const char* name;
  uint32_t type; /* NETPLAY_FLOAT, NETPLAY_VEC3 or another of the types above. */
  double min;    /* The range of a float, of each part of a vec3, or of an integer. */
  double max;
  double precision; /* The step of a float or a vec3. */
  /* For bytes, the count. For a quaternion, the bits for each of its three sent components (0 means 10). For an integer
   * with no range, its bits. */
  uint32_t size;
  uint32_t flags; /* NETPLAY_FIELD_SHOOTS, or 0. */
} netplay_field;

enum {
  NETPLAY_KIND_COMPENSATED = 1, /* Shots can hit it, and the host rewinds it for lag compensation. */
  NETPLAY_KIND_PREDICTED = 2    /* Clients simulate a copy, so that their own player can interact with it. */
};

/* A kind of entity. The first that a game declares is the player. An entity is named by its kind and an index. */
typedef struct netplay_kind {
  const char* name;
  uint32_t max_count; /* Indices are below this. Ignored for players. */
  uint32_t flags;     /* Any of the NETPLAY_KIND_ flags, or 0. */
  double hit_radius;  /* The radius of the hit sphere around the position. 0 means 0.5 m. */
} netplay_kind;

enum { NETPLAY_UNIT_NONE, NETPLAY_UNIT_FLAG, NETPLAY_UNIT_METRES, NETPLAY_UNIT_SPEED, NETPLAY_UNIT_SECONDS };

/* A key of the scenario's `game` object. */
typedef struct netplay_setting {
  const char* name;
  uint32_t unit;   /* One of the NETPLAY_UNIT_ values. FLAG is true or false, and SPEED is metres per second. */
  double fallback; /* The value if the scenario gives none. */
  double min;      /* The range of allowed values. There are no limits if both are zero. */
  double max;
  const char* help; /* A short description of the setting, for the user. */
} netplay_setting;

/* The functions with which `describe` declares the game. Kinds, effects, metrics and bots are each numbered from 0 in
 * order of declaration. Names must be unique within each of those groups. */
typedef struct netplay_schema netplay_schema;
struct netplay_schema {  /* The functions with which a game's `describe` declares the game. */
  void* owner;           /* Reserved for netplay. */
  uint32_t player_count; /* The number of players in the scenario. */
  double (*setting)(netplay_schema* schema, const netplay_setting* setting); /* Declares one, and gives its value. */
  /* Declares a setting that is text, and gives the scenario's value for it, or else `fallback`. */
  const char* (*text_setting)(netplay_schema* schema, const char* name, const char* fallback);
  void (*input)(netplay_schema* schema, const netplay_field* field); /* Declares one of a player's inputs. */
  void (*kind)(netplay_schema* schema, const netplay_kind* kind);    /* Declares a kind of entity. */
  void (*field)(netplay_schema* schema, const netplay_field* field); /* Adds a field to the kind declared last. */
  void (*effect)(netplay_schema* schema, const char* name);          /* Declares a one-time effect, such as a sound. */
  void (*metric)(netplay_schema* schema, const char* name, const char* unit); /* Declares what `measure` samples. */
  void (*bot)(netplay_schema* schema, const char* name);                      /* Declares a bot that `think` plays. */
};

/* netplay's services for one world, valid for as long as that world. Breaking a rule below ends the run. */
typedef struct netplay_env netplay_env;
struct netplay_env {     /* netplay's services for one world, which `create_world` receives. */
  void* owner;           /* Reserved for netplay. */
  uint64_t seed;         /* The same for every world of a run. */
  uint32_t player_count; /* The number of players in the scenario. */
  uint32_t is_host;      /* 1 in a host's or a peer's world, and 0 in a client's. */
  double tick_seconds;   /* The length of one tick. */
  double (*setting)(netplay_env* env, const char* name);           /* Gives the value of a declared numeric setting. */
  const char* (*text_setting)(netplay_env* env, const char* name); /* Gives the value of a declared text setting. */
  /* Fires a ray for the current player. Call it only from `apply_input`, while a NETPLAY_FIELD_SHOOTS input is set. If
   * the host confirms a hit, netplay calls `hit`. A direction of length 0 hits nothing. */
  void (*shoot)(netplay_env* env, const double origin[3], const double direction[3], double range);
  /* Reports something that should happen once, such as a sound. Call it only from `apply_input`. Returns 0 if the
   * command is being replayed, in which case the game should skip the effect. */
  uint32_t (*effect)(netplay_env* env, uint32_t effect);
  /* Adds a sample, which must be finite, to one of the game's metrics. Only samples from the host's world count. */
  void (*measure)(netplay_env* env, uint32_t metric, double value);
};

/* An entity as a client draws it. */
typedef struct netplay_seen {
  uint32_t kind; /* Kinds that the scenario declares are numbered after the game's. */
  uint32_t index;
  double position[3];
} netplay_seen;

/* Everything that one of the game's bots may use to choose its input. */
typedef struct netplay_view {
  uint32_t player;                 /* The index of the bot's own player. */
  uint32_t seen_count;             /* The number of entries in `seen`. */
  uint64_t seed;                   /* Unique to this bot, and the same in every call. */
  double seconds;                  /* The time since the warm-up began. */
  const double* state;             /* The predicted state of the bot's own player. */
  const netplay_seen* const* seen; /* The entities drawn, valid in this call. Pointers let netplay_seen grow. */
  double* memory;                  /* 16 values, zero at first, that persist between calls. */
} netplay_view;

/* A game: the table of callbacks through which netplay creates, steps, saves and restores its worlds. */
typedef struct netplay_game {
  uint32_t version; /* NETPLAY_GAME_VERSION */
  const char* name;
  void* context; /* Passed back to the calls that have no world. */

  void (*describe)(void* context, netplay_schema* schema); /* Declares the game's settings, inputs and entities. */
  /* Creates a world with no players (on the host, with the game's other entities). Return NULL on failure. */
  void* (*create_world)(void* context, netplay_env* env);
  void (*destroy_world)(void* world);
  void (*add_player)(void* world, uint32_t player);
  void (*remove_player)(void* world, uint32_t player);
  /* Applies one command (one tick of input) to a player. In one tick the host may apply none, one or several. */
  void (*apply_input)(void* world, uint32_t player, const double* input);
  /* Optional: simulates the rest of a tick, after the commands. A client calls it once after each command. */
  void (*step)(void* world);
  /* Writes an entity's state to `values` and returns its generation, or 0 if it does not exist. Change the generation
   * when an index is reused or a player respawns, so that clients do not interpolate from the old position. */
  uint32_t (*save)(void* world, uint32_t kind, uint32_t index, double* values);
  /* Sets an entity's state. A player has always been added first. Any other entity must be created if it does not
   * exist, and removed if `values` is NULL. */
  void (*restore)(void* world, uint32_t kind, uint32_t index, const double* values);

  /* Optional, on the host: a shot has hit one of the game's entities. `direction` has length 1. */
  void (*hit)(void* world, uint32_t shooter, uint32_t kind, uint32_t index, const double direction[3]);
  /* Optional: fills `input`, which starts as zeros, with finite values for one of the game's bots. */
  void (*think)(void* context, uint32_t bot, const netplay_view* view, double* input);

  /* Optional since version 2; give both or neither. They save and load state outside the declared fields, such as a
   * physics engine's contacts, for rollback. The bytes from `save_world` must stay valid until the next call into this
   * world. A rollback restores every entity, and then calls `load_world` with bytes from the same world. */
  const void* (*save_world)(void* world, size_t* size);
  void (*load_world)(void* world, const void* bytes, size_t size);
} netplay_game;

/* A game's shared library exports this. The table must outlive the run. `newest_version` is the newest version that the
 * caller supports. A game may ignore it, or return an older table and use only that version's features. */
NETPLAY_EXPORT const netplay_game* netplay_game_entry(uint32_t newest_version);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming, performance-enum-size) */

#endif
