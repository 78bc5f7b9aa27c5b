cmake_minimum_required(VERSION 3.20)
project(hovercraft LANGUAGES C)

find_package(netplay REQUIRED)

add_library(hovercraft MODULE hovercraft.c)
target_link_libraries(hovercraft PRIVATE netplay::game $<$<PLATFORM_ID:Linux>:m>)

enable_testing()
set(game --game $<TARGET_FILE:hovercraft>)
add_test(NAME safe_to_predict COMMAND netplay::program check ${game})
add_test(NAME exact_when_alone COMMAND netplay::program ${game} --players 1 --expect "prediction_error.max <= 0")
add_test(NAME corrected_when_inputs_are_lost
  COMMAND netplay::program ${game} --players 1 --loss 20% --set inputs.redundancy=1 --expect "correction_distance > 0")
