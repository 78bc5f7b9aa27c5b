#pragma once

#include "harness/scenario/scenario.h"

namespace netplay {

/// A reference table, such as the settings or the metrics, that `list`, `explain` and the manual print.
struct Listing {
  std::string name;          ///< The word that selects the listing in `netplay list`, such as "metrics".
  std::string_view use;      ///< Tells the user where a row's name can be written, such as in a rule.
  Json (*rows)() = nullptr;  ///< Returns a list with one object for each row. Its first key is `name`.
  Json (*rows_of_game)(const Scenario& scenario) = nullptr;  ///< The rows for this scenario's game. It may be null.
};

const std::vector<Listing>& listings();  ///< The tables that `netplay list`, `netplay explain` and the manual print.

}  // namespace netplay
