option(NETPLAY_FUZZER "Build the fuzzer, which needs clang" OFF)
if(NETPLAY_FUZZER)
  add_executable(netplay_fuzzer fuzz/fuzzer.cpp fuzz/fuzz_packets.cpp fuzz/fuzz_targets.cpp)
  netplay_configure(netplay_fuzzer)
  target_link_libraries(netplay_fuzzer PRIVATE netplay_cli -fsanitize=fuzzer)
endif()

# These replace operator new, or need Google Benchmark, so each is a program of its own.
add_executable(count_allocations bench/count_allocations.cpp)
netplay_configure(count_allocations)
target_link_libraries(count_allocations PRIVATE netplay_harness)
add_test(NAME Allocations.NoneOnceWarm COMMAND count_allocations)

add_executable(print_results EXCLUDE_FROM_ALL bench/print_results.cpp)
netplay_configure(print_results)
target_link_libraries(print_results PRIVATE netplay_harness)

find_package(benchmark QUIET)
if(benchmark_FOUND)
  add_executable(micro_benchmarks EXCLUDE_FROM_ALL bench/micro_benchmarks.cpp)
  netplay_configure(micro_benchmarks)
  target_link_libraries(micro_benchmarks PRIVATE netplay_harness benchmark::benchmark_main)
endif()

add_executable(seam_calls bench/seam_calls.cpp)
netplay_configure(seam_calls)
target_link_libraries(seam_calls PRIVATE netplay_harness)
