#pragma once

#include "harness/live/live_command.h"
#include "harness/live/log_folder.h"
#include "harness/result/parts.h"
#include "netem/real/relay.h"

namespace netplay {

struct LiveGame {      ///< The commands and options with which netplay starts a real game.
  LiveCommand player;  ///< The command that is started once for each player: a client, or a peer.
  bool has_peers = false;
  std::optional<LiveCommand> server{};      ///< Empty among peers, and for a server that is already running.
  std::optional<Address> server_address{};  ///< Where the server listens, unless netplay picks its port.
  Protocols protocols{};
  Clock clock = Clock::kReal;
  /// How long to wait for the server to listen, and then again for all clients to send their first packet. On the
  /// virtual clock, it is also how long a program may work without waiting.
  Nanos start_timeout_ns = 30 * kSecond;
  /// Creates the folder that saves the programs' output for one run. If this is empty, no output is saved.
  std::function<std::unique_ptr<LogFolder>(const Scenario&, std::uint64_t seed)> folder_for_logs{};
  std::function<void(const std::string&)> warn{};  ///< Shows a warning to the user.
  bool warns_of_exits = false;  ///< Whether `warn` gets the last output of a client that exits by itself.

  bool has_outside_server() const { return !server && !has_peers; }  ///< Whether the server is already running.
  std::vector<const LiveCommand*> commands() const {
    return server ? std::vector{&*server, &player} : std::vector{&player};
  }
  /// A program's name in messages, such as "client 2". Program 0 is the server, and program N + 1 is player N.
  std::string name_of(std::size_t program) const {
    return program == 0 ? "the server" : fmt::format("{} {}", has_peers ? "peer" : "client", program - 1);
  }
};

constexpr std::size_t kServerProgram = 0;  ///< The number that the server has among a live run's programs.
constexpr std::size_t program_of(std::optional<std::uint32_t> player) {  ///< With no player, it is the server.
  return player ? std::size_t{*player} + 1 : kServerProgram;
}

}  // namespace netplay
