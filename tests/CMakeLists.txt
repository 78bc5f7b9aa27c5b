# The folders here mirror those that they test. Every .cpp goes into one test program, but for the separate programs.
# Every scripts/NAME.sh is a test, given the path of the program.

include(games.cmake)
if(netplay_has_virtual_clock)
  foreach(name ticker static_ticker)
    add_executable(${name} harness/live/ticker.c)
    set_target_properties(${name} PROPERTIES C_STANDARD 11)
    target_compile_options(${name} PRIVATE -O2 -D_FORTIFY_SOURCE=2 -fno-sanitize=all -Wall -Wextra -Wpedantic
      $<$<BOOL:${NETPLAY_WARNINGS_AS_ERRORS}>:-Werror>)
    target_link_options(${name} PRIVATE -fno-sanitize=all $<$<STREQUAL:${name},static_ticker>:-static>)
    add_dependencies(test_games ${name})
  endforeach()
endif()
# An arm64 build is held to the pins, and plays the ticker.
if(CMAKE_CROSSCOMPILING AND NOT WIN32)
  return()
endif()

find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(netplay_tests)
foreach(folder cli fuzz harness netem support)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/fuzzer.cpp$")
  if(WIN32)
    # These use POSIX's own sockets, processes and modes. platforms/windows_test.py stands in for them.
    list(FILTER sources EXCLUDE REGEX "/tests/(netem/real|harness/live)/|/atomic_file_test.cpp$")
  endif()
  if(NOT netplay_has_virtual_clock)
    list(FILTER sources EXCLUDE REGEX "/virtual_clock_test.cpp$")
  endif()
  netplay_unit(netplay_tests ${folder} SOURCES ${sources})
endforeach()
netplay_configure(netplay_tests)
# The time goes in the libraries, and optimizing the tests themselves would triple their build.
target_compile_options(netplay_tests PRIVATE -O0 $<$<BOOL:${MINGW}>:-Wa,-mbig-obj>)
set(wine_drive $<$<BOOL:${CMAKE_CROSSCOMPILING}>:Z:>)
target_compile_definitions(netplay_tests PRIVATE
  NETPLAY_PROGRAM="${wine_drive}$<TARGET_FILE:netplay>" NETPLAY_SOURCE_DIR="${wine_drive}${PROJECT_SOURCE_DIR}")
target_link_libraries(netplay_tests PRIVATE netplay_cli GTest::gmock GTest::gtest_main)
add_dependencies(netplay_tests netplay test_games)
gtest_discover_tests(netplay_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600 ENVIRONMENT RC_PARAMS=seed=1)
if(WIN32)
  return()
endif()

find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
# A real ENet connection is sent through the proxy.
find_library(ENET_LIBRARY enet REQUIRED)
target_link_libraries(netplay_tests PRIVATE ${RAPIDCHECK_LIBRARY} ${ENET_LIBRARY})
include(hardening.cmake)

file(GLOB scripts CONFIGURE_DEPENDS scripts/*.sh)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME Script.${name} COMMAND bash ${script} $<TARGET_FILE:netplay> WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(Script.${name} PROPERTIES TIMEOUT 900 LABELS script)
endforeach()
