#pragma once

#include <sstream>

#include "tests/support/own_game.h"

namespace netplay {

/// Plays roamer.py: by default two players for 6 s on the virtual clock, with a round trip of 100 ms and no loss.
class Roamer : public OwnGameTest {
 protected:
  static std::string program() { return source_path("tests/harness/live/roamer.py"); }
  static std::string client(const std::string& options = "") {
    return fmt::format(" --client '{} client {{port}} {{player}} {}' ", program(), options);
  }
  static std::string game(const std::string& server_options = "", const std::string& client_options = "") {
    return fmt::format(" --server '{} server {{port}} {}'{}", program(), server_options, client(client_options));
  }
  static std::string peers(const std::string& options = "") {
    return fmt::format(" --tick-rate 50 --peer '{} peer {{player}} {{peers}} {}' ", program(), options);
  }
  /// The command line for a run with these events, which are JSON objects with commas between them.
  static std::string live(const std::string& flags, const std::string& events = "") {
    write(
        "run.json",
        fmt::format(R"({{"players": 2, "duration": 6, "warmup": 1, "events": [{}], "expect": ["up_packet_size.max > 0"],
                                      "link": {{"profile": "perfect", "rtt": 100}}}})",
                    events));
    return "live run.json --logs logs " + flags +
           (flags.find("--clock") == std::string::npos ? " --clock virtual" : "");
  }

  /// The words that follow `start` in each line that a program has noted, such as "server" or "client-1".
  static std::vector<std::vector<std::string>> notes(const std::string& name, const std::string& start) {
    std::vector<std::vector<std::string>> found;
    const std::string log = read("logs/" + name + ".log");
    for (const std::string_view line : split(log, '\n')) {
      if (!line.starts_with("note " + start)) continue;
      std::istringstream words{std::string(line.substr(start.size() + 5))};
      found.emplace_back(std::istream_iterator<std::string>(words), std::istream_iterator<std::string>());
    }
    return found;
  }
  static std::string finding_text(const Json& result, const std::string& kind) {
    return finding_of(result, kind)["text"].text();
  }
};

}  // namespace netplay
