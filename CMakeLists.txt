cmake_minimum_required(VERSION 3.20)
project(netplay VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "Playtest netcode with bots over a simulated link")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
option(NETPLAY_UNITY "Compile each folder as one unit, which is several times quicker" ON)
option(NETPLAY_WARNINGS_AS_ERRORS "Fail the build on a warning" OFF)

include(GNUInstallDirs)
include(cmake/targets.cmake)

find_package(PkgConfig REQUIRED)
pkg_check_modules(libuv REQUIRED IMPORTED_TARGET GLOBAL libuv)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8cpp/utf8.h REQUIRED)

# Includes run one way: cli, harness, bots, netem.
netplay_library(netem)
target_link_libraries(netplay_netem PUBLIC fmt::fmt PkgConfig::libuv Threads::Threads)
target_link_libraries(netplay_netem PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_include_directories(netplay_netem SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})

netplay_library(bots)
target_link_libraries(netplay_bots PUBLIC netplay_netem)

netplay_library(harness)
target_link_libraries(netplay_harness PUBLIC netplay_bots)
netplay_embed(netplay_harness embedded_files scenarios examples/*.json presets/*.json profiles/*.json)
target_compile_definitions(netplay_harness PRIVATE NETPLAY_VERSION="${PROJECT_VERSION}")
# The netcode is one large unit, in which g++ would stop inlining before it reached the loops that read bits.
target_compile_options(netplay_harness PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=100>)

netplay_library(cli)
netplay_list_commands(netplay_cli)
netplay_embed(netplay_cli page_files cli/formats/page *.css *.js)
netplay_embed(netplay_cli starter_files . include/netplay/game.h include/netplay/probe.h sdk/gdscript/*.gd docs/examples/c-game/*.c
  sdk/csharp/*.cs docs/examples/csharp-game/*.cs docs/examples/csharp-game/*.csproj
  sdk/typescript/package.json sdk/typescript/tsconfig.json sdk/typescript/src/*.ts
  docs/examples/typescript-game/*.ts docs/examples/typescript-game/*.json)
target_link_libraries(netplay_cli PUBLIC netplay_harness PRIVATE CLI11::CLI11)

# These two alone include the libraries that are slow to compile.
set_source_files_properties(netem/text/json_text.cpp cli/options/parse_arguments.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(netplay cli/main.cpp)
netplay_configure(netplay)
target_link_libraries(netplay PRIVATE netplay_cli)

# What the program needs beside it to play a game on Node or .NET.
add_library(netplay_node MODULE cli/node/main.cpp)
netplay_configure(netplay_node)
target_link_libraries(netplay_node PRIVATE netplay_cli)
set_target_properties(netplay_node PROPERTIES PREFIX "" OUTPUT_NAME netplay SUFFIX .node)
add_dependencies(netplay netplay_node)
set(runtime_files cli/node/netplay-node.cjs cli/runtimes/netplay.runtimeconfig.json)
foreach(path IN LISTS runtime_files)
  configure_file(${path} . COPYONLY)
endforeach()

include(cmake/install.cmake)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  option(BUILD_TESTING "Build the tests" ON)
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
  endif()
endif()
