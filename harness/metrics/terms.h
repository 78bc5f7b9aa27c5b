#pragma once

// What the causes of corrections and the figures of messages mean, for `netplay explain` and the manual.

#include <array>
#include <string_view>

namespace netplay {

struct Term {
  std::string_view name;
  std::string_view meaning;
  std::string_view advice;
};

/// A report prints each meaning after a count of corrections.
inline constexpr auto kCauseTerms = std::to_array<Term>({
    {"input", "the host applied other commands than the client predicted with, as some were lost, dropped or made up",
     "Look at the settings under inputs"},
    {"state",
     "the client replayed from another state than the host's, as a field was left out, rounded or not restored",
     "Look at prediction.omit and prediction.snap_state, and run netplay check"},
    {"world", "something that the client could not foresee, such as a push or a hit, moved its player",
     "Some are normal; a shorter round trip or a higher send_rate makes them smaller"},
    {"code", "from the same state and commands, the client's simulation goes elsewhere than the host's",
     "Look for a constant, a time step or a branch that depends on is_host"},
});

inline constexpr auto kMessageFigureTerms = std::to_array<std::array<std::string_view, 2>>({
    {"created", "Messages that senders made"},
    {"sent", "Counted for each recipient: one message from a client to three others is 3"},
    {"delivered", "Of those sent, the ones that arrived"},
    {"lost", "Of those sent, the ones that never will, that are overdue at the end, or whose player left"},
    {"lost_percent", "The lost as a share of the sent"},
    {"gave_up", "Times that a sender stopped trying. If only acknowledgements were lost, it is delivered too."},
    {"resends", "Parts sent again"},
    {"bytes", "Its contents on every leg, resends included, without headers"},
    {"latency", "For each delivery: the time since it was made, in ms"},
});

}  // namespace netplay
