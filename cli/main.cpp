#include "cli/program.h"

int main(int argc, char** argv) { return netplay::run_process({argv + (argc > 0 ? 1 : 0), argv + argc}); }
