#pragma once

#include <array>
#include <string_view>

namespace netplay {

struct Term {                ///< Explains one cause of corrections, for reports, `netplay explain` and the manual.
  std::string_view name;     ///< The cause's name, such as "input".
  std::string_view meaning;  ///< What happened in a correction with this cause.
  std::string_view advice;   ///< What the user can check or change.
};

/// Explains the four causes of corrections. A report prints each meaning after a count of corrections.
inline constexpr auto kCauseTerms = std::to_array<Term>({
    {"input", "commands were lost, dropped or made up, so the host did not apply those that the client used",
     "Check inputs.redundancy, inputs.queue_commands and inputs.on_starved"},
    {"state", "the client replayed from a wrong state, in which a field was left out, rounded or not restored",
     "Look at prediction.omit and prediction.snap_state, and run netplay check"},
    {"world", "something that the client could not foresee, such as a push or a hit, moved its player",
     "Some of these corrections are normal. A shorter round trip or a higher send_rate makes them smaller"},
    {"code", "the client and the host got different results from the same state and commands",
     "Look for a constant, a time step or a branch that depends on is_host"},
});

/// The name and the description of each figure that a type of message has, for `netplay explain` and the manual.
inline constexpr auto kMessageFigureTerms = std::to_array<std::array<std::string_view, 2>>({
    {"created", "The number of messages that senders created"},
    {"sent", "The number of messages, counted once for each recipient. One message to three clients counts as 3"},
    {"delivered", "The number of sent messages that arrived"},
    {"lost", "The number of sent messages that cannot arrive, are overdue when the run ends, or whose player left"},
    {"lost_percent", "The lost messages as a percentage of the sent messages"},
    {"gave_up", "How many messages a sender gave up on. If only acknowledgements were lost, the message still arrived"},
    {"resends", "The number of times that a message, or a part of a large one, was sent again"},
    {"bytes", "The payload bytes in both directions, including resends but not headers"},
    {"bandwidth",
     "Only for a real game: the message's bytes in kbit/s, for each client. A baseline compares this figure"},
    {"latency", "The time in ms from the creation of a message until each delivery of it"},
});

}  // namespace netplay
