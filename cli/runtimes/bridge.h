#pragma once

// Implements netplay/game.h for a game in C# or JavaScript. netplay and the SDK share one array of doubles, and each
// has one function that the other calls. The array holds an operation code, seven arguments, and then a list of values.
// A return value overwrites the code. Built games contain their SDK, so existing codes and arguments cannot change.

#include <netplay/game.h>

#include <functional>
#include <map>
#include <set>
#include <span>

#include "harness/game/call_site.h"
#include "harness/game/game.h"

namespace netplay {

class Bridge {  ///< Presents a C# or JavaScript game as the C callbacks of game.h, by calling the game's SDK.
 public:
  /// The newest version of this protocol that netplay accepts from an SDK.
  static constexpr double kVersion = 2;

  /// `shared[0]` must hold the SDK's protocol version. Throws InputError if that is newer than kVersion.
  Bridge(std::span<double> shared, std::function<void()> call_sdk);
  Bridge(const Bridge&) = delete;
  Bridge& operator=(const Bridge&) = delete;

  const netplay_game& table() const { return table_; }  ///< The game.h callbacks, which forward to the SDK.
  /// Lists the members of the game's classes that are not declared fields. `world` must have been created by `table()`.
  static std::vector<UndeclaredMember> undeclared_members(void* world);
  /// The function that an SDK calls during a callback, with an Ask code in the shared array. It never throws. It
  /// returns the value of a text setting for kTextSetting, and else null.
  static const char* ask(const char* name, const char* text) noexcept;

 private:
  /// Calls from netplay to the SDK. Each comment lists the arguments, and then the values after a semicolon.
  enum class Call : std::uint8_t {
    kCreate,        ///< world, seed, players, is_host, tick_seconds. Declares the game, and returns its Has bits.
    kDestroy,       ///< world
    kAddPlayer,     ///< world, player
    kRemovePlayer,  ///< world, player
    kApplyInput,    ///< world, player; the input
    kStep,          ///< world
    kSave,          ///< world, kind, index. Returns what `save` in game.h does, and the values.
    kRestore,       ///< world, kind, index; the values
    kRemove,        ///< world, kind, index
    kHit,           ///< world, kind, index, shooter, direction
    /// bot, player, seed, seconds, seen_count; memory, state, and the kind, index and position of each visible entity.
    /// Returns the bot's memory and input as values. The most recently created world runs the bot.
    kThink,
    kSaveWorld,  ///< world. Returns a byte count, and puts the bytes in the values area.
    kLoadWorld,  ///< world, a count of bytes; the bytes
    /// world. Returns bytes as kSaveWorld does: UTF-8 text with one tab-separated line for each UndeclaredMember.
    kListUndeclared,
  };
  /// Bit flags for the optional callbacks that a game implements.
  enum Has : std::uint8_t { kHasStep = 1, kHasSaveWorld = 2, kHasLoadWorld = 4, kHasListUndeclared = 8 };
  /// Calls from the SDK to netplay, with their arguments. "Name" and "text" are the two strings passed to `ask`.
  enum class Ask : std::uint8_t {
    kThrow,        ///< The name is the exception's message, and the text its stack.
    kShoot,        ///< origin, direction, range
    kPlayEffect,   ///< effect. Returns what `effect` in game.h does.
    kMeasure,      ///< metric, value
    kSetting,      ///< unit, fallback, min, max; the text is its help. Returns the value.
    kTextSetting,  ///< Declares a text setting. The call's text is the default.
    kInput,        ///< type, min, max, precision, size, flags
    kKind,         ///< max_count, flags, hit_radius
    kField,        ///< Declares a field of the latest entity kind. The arguments are as for kInput.
    kEffect,       ///< Declares a one-time effect, such as a sound.
    kMetric,       ///< Declares a metric. The text is its unit.
    kBot,          ///< Declares one of the game's own bot behaviors.
  };

  /// What a world has declared, and how many doubles its input and each entity kind take in the shared array.
  struct Shape {
    std::string declarations;  ///< All declarations as text, so that two worlds can be compared.
    std::size_t input_values = 0;
    std::vector<std::size_t> kind_values;
  };
  struct World {  ///< netplay's record of one game world in the SDK. game.h's `void* world` points to it.
    Bridge* bridge = nullptr;
    std::size_t number = 0;  ///< Identifies the world in calls to the SDK.
    netplay_env* env = nullptr;
    netplay_schema* schema = nullptr;  ///< Set instead of `env` for the temporary world that `describe` creates.
    Shape shape{};
    bool is_constructed = false;  ///< Whether kCreate has returned. The game may then declare nothing more.
    std::uint32_t has = 0;        ///< The optional callbacks that the game implements, as Has bits.
  };

  static World& world_at(void* pointer) { return *static_cast<World*>(pointer); }
  /// Makes one Call, passing `world` first unless it is null. Returns the SDK's result, or rethrows what `ask` caught.
  double call(Call code, World* world, std::initializer_list<double> arguments);
  /// Copies `values` into the shared array, and then makes `call` on the bridge that owns `world`, which is a World.
  static double call_world(Call code, void* world, std::initializer_list<double> arguments,
                           std::span<const double> values = {});
  void describe(netplay_schema* schema);  ///< Fills `schema` with what a temporary world's constructor declares.
  World* create(netplay_env* env, netplay_schema* schema);
  void destroy(World& world);  ///< Destroys the world in the SDK, and removes it from `worlds_`.
  void think(std::uint32_t bot, const netplay_view& view, double* input);  ///< The game's bot `bot` fills `input`.
  /// Makes a call that returns bytes. The result is empty if the game does not implement the `needed` callback.
  std::string_view call_for_bytes(Call code, Has needed, World& world);
  void load_world(World& world, const void* bytes, std::size_t size);  ///< Restores a kSaveWorld state, if supported.
  std::span<double> values(std::size_t count) const;  ///< The first `count` values after the arguments in `shared_`.
  const char* handle_ask(const char* name, const char* text);  ///< Does the work of `ask`, but may throw.
  const char* handle_declaration(World& world, const char* name, const char* text);  ///< For kSetting and later Asks.

  std::span<double> shared_;        ///< The array that both netplay and the SDK read and write.
  std::function<void()> call_sdk_;  ///< Makes the SDK run the Call that is in `shared_`.
  netplay_game table_;              ///< The game.h callbacks, which forward to the SDK.
  std::map<std::size_t, World> worlds_;
  std::set<std::string> described_;  ///< Each `Shape::declarations` that `describe` has seen.
  Shape newest_shape_;               ///< Of the most recently created world, which runs the bots.
  World* called_world_ = nullptr;    ///< The world of the latest Call. It is null for a bot's kThink.
  std::exception_ptr failure_;       ///< Caught in `ask`, and rethrown when the SDK returns.
};

}  // namespace netplay
