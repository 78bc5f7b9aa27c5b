#include "cli/program.h"
#include "netem/os/system.h"

int main(int argc, char** argv) { return netplay::run_process(netplay::command_words(argc, argv)); }
