# The folders here mirror those that they test. Every .cpp goes into one test program, but for the separate programs.
# Every scripts/NAME.sh is a test, given the path of the program. Every NAME.cmake here is included.

find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER test_sources EXCLUDE REGEX "/tests/(bench/[^/]*|games/[^/]*|fuzz/fuzzer.cpp)$")
add_executable(netplay_tests ${test_sources})
netplay_configure(netplay_tests)
# The time goes in the libraries, and optimizing the tests themselves would triple their build.
target_compile_options(netplay_tests PRIVATE -O0)
target_compile_definitions(netplay_tests PRIVATE
  NETPLAY_PROGRAM="$<TARGET_FILE:netplay>" NETPLAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(netplay_tests PRIVATE netplay_cli GTest::gmock GTest::gtest_main ${RAPIDCHECK_LIBRARY})
add_dependencies(netplay_tests netplay)
gtest_discover_tests(netplay_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600 ENVIRONMENT RC_PARAMS=seed=1)

file(GLOB scripts CONFIGURE_DEPENDS scripts/*.sh)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME Script.${name} COMMAND bash ${script} $<TARGET_FILE:netplay> WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(Script.${name} PROPERTIES TIMEOUT 900 LABELS script)
endforeach()

file(GLOB extras CONFIGURE_DEPENDS *.cmake)
foreach(extra IN LISTS extras)
  include(${extra})
endforeach()
