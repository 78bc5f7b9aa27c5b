cmake_minimum_required(VERSION 3.20)
project(netplay VERSION 0.2.0 LANGUAGES C CXX DESCRIPTION "Playtest netcode with bots over a simulated link")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
option(NETPLAY_UNITY "Compile many sources as one unit, which makes a full build several times quicker" ON)
set(NETPLAY_HOT_OPTIONS "" CACHE STRING "More options for compiling the code where a run spends its time")
option(NETPLAY_WARNINGS_AS_ERRORS "Fail the build on a warning" OFF)

include(GNUInstallDirs)
include(cmake/targets.cmake)

include(cmake/libuv.cmake)
if(NOT TARGET netplay::libuv)
  message(FATAL_ERROR "netplay needs libuv, which Debian calls libuv1-dev")
endif()
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_path(UTFCPP_HEADER_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
find_path(FAST_FLOAT_HEADER_DIR fast_float/fast_float.h REQUIRED)

# Includes run one way: cli, harness, bots, netem.
netplay_library(netem base|link|transport|real|text)
target_link_libraries(netplay_netem PUBLIC fmt::fmt netplay::libuv Threads::Threads)
target_link_libraries(netplay_netem PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_include_directories(netplay_netem SYSTEM PRIVATE ${UTFCPP_HEADER_DIR} ${FAST_FLOAT_HEADER_DIR})

if(netplay_has_virtual_clock)
  target_compile_definitions(netplay_netem PRIVATE NETPLAY_VIRTUAL_CLOCK)
endif()

netplay_library(bots [a-z_]+)
target_link_libraries(netplay_bots PUBLIC netplay_netem)

netplay_library(harness game|wire|world|snapshot|peer observer|match|probe
  EXCEPT game|differing_code|moment|journal_moments|real_time|run_capture|probe_findings|measure_logs)
target_link_libraries(netplay_harness PUBLIC netplay_bots)
netplay_embed(netplay_harness embedded_files scenarios examples/*.json presets/*.json profiles/*.json)
target_compile_definitions(netplay_harness PRIVATE NETPLAY_VERSION="${PROJECT_VERSION}")

netplay_library(cli runtimes/bridge)
netplay_list_commands(netplay_cli)
netplay_embed(netplay_cli page_files cli/formats/page *.css *.js)
netplay_embed(netplay_cli starter_files . include/netplay/game.h include/netplay/probe.h sdk/gdscript/*.gd docs/examples/c-game/*.c
  sdk/csharp/*.cs docs/examples/csharp-game/*.cs docs/examples/csharp-game/*.csproj
  sdk/typescript/package.json sdk/typescript/tsconfig.json sdk/typescript/src/*.ts
  docs/examples/typescript-game/*.ts docs/examples/typescript-game/*.json)
target_link_libraries(netplay_cli PUBLIC netplay_harness PRIVATE CLI11::CLI11)

add_executable(netplay cli/main.cpp)
netplay_configure(netplay)
target_link_libraries(netplay PRIVATE netplay_cli)

# The library that puts real programs on the virtual clock. It needs only the C library, since a program may bring a
# C++ library of its own, and it is never sanitized, since the programs are not.
if(netplay_has_virtual_clock)
  add_library(netplay_clock MODULE)
  file(GLOB preload_sources CONFIGURE_DEPENDS netem/os/linux/preload/*.cpp)
  netplay_unit(netplay_clock preload SOURCES ${preload_sources})
  netplay_configure(netplay_clock)
  target_compile_options(netplay_clock PRIVATE -O2 -fno-exceptions -fno-threadsafe-statics -fno-sanitize=all
    -ftls-model=initial-exec -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS
    $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize-coverage=inline-8bit-counters$<COMMA>pc-table>)
  target_link_options(netplay_clock PRIVATE -fno-sanitize=all LINKER:--as-needed,-z,now,-Bsymbolic-functions)
  target_link_libraries(netplay_clock PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(netplay_clock PROPERTIES OUTPUT_NAME netplay-clock CXX_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
  add_dependencies(netplay netplay_clock)
endif()

# What the program needs beside it to play a game on Node or .NET.
add_library(netplay_node MODULE cli/node/main.cpp)
netplay_configure(netplay_node)
target_link_libraries(netplay_node PRIVATE netplay_cli)
set_target_properties(netplay_node PROPERTIES PREFIX "" OUTPUT_NAME netplay SUFFIX .node
  LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
add_dependencies(netplay netplay_node)
set(runtime_files cli/node/netplay-node.cjs cli/runtimes/netplay.runtimeconfig.json)
foreach(path IN LISTS runtime_files)
  configure_file(${path} . COPYONLY)
endforeach()
if(WIN32)
  # They go inside netplay.exe, which then needs no other file.
  enable_language(RC)
  configure_file(cmake/netplay.rc.in netplay.rc @ONLY)
  target_sources(netplay PRIVATE ${PROJECT_BINARY_DIR}/netplay.rc)
  list(TRANSFORM runtime_files PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE resources)
  set_source_files_properties(${PROJECT_BINARY_DIR}/netplay.rc PROPERTIES
    OBJECT_DEPENDS "${PROJECT_BINARY_DIR}/netplay.node;${resources}")
endif()

include(cmake/install.cmake)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  option(BUILD_TESTING "Build the tests" ON)
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
  endif()
endif()
