// Plays each scenario that is named and prints its result. It needs none of cli/, and so is quick to build with
// each compiler whose results are compared.

#include <fmt/format.h>

#include "harness/load/load.h"
#include "harness/play/play.h"
#include "harness/result/result.h"

int main(int argc, char** argv) {
  for (const char* path : std::span(argv + 1, argv + argc)) {
    fmt::print("{}", netplay::write_json(
                         netplay::result_json(netplay::play_and_advise(netplay::load_scenario({.scenario = path})))));
  }
}
