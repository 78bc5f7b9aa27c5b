# A release build gives -O3 only to the code that gains from it, because the first build should be short.
set(is_tuned_release $<AND:$<CONFIG:Release>,$<NOT:$<BOOL:${MSVC}>>>)
set(optimized $<${is_tuned_release}:-O2>)
set(lightly_optimized $<${is_tuned_release}:-Og>)

set(netplay_has_virtual_clock OFF)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64|arm64)$"
   AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  # The preloaded library is written for glibc, which has had this function since version 2.30. musl lacks it.
  include(CheckCXXSymbolExists)
  check_cxx_symbol_exists(pthread_cond_clockwait pthread.h NETPLAY_HAS_NEW_GLIBC)
  set(netplay_has_virtual_clock ${NETPLAY_HAS_NEW_GLIBC})
endif()

# The settings that every target of ours shares.
function(netplay_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  if(MSVC)
    target_compile_options(${target} PRIVATE /utf-8 /bigobj /fp:precise /Zc:preprocessor /wd5030)
  endif()
  if(WIN32)
    target_compile_definitions(${target} PRIVATE NOMINMAX NOGDI WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0A00
      _CRT_SECURE_NO_WARNINGS)
    # As much stack as Linux gives, so that a game fits in both.
    target_link_options(${target} PRIVATE $<IF:$<BOOL:${MSVC}>,/STACK:8388608,-Wl$<COMMA>--stack$<COMMA>8388608>)
  endif()
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang" AND NOT MSVC)
    # A fused multiply-add rounds once where the source rounds twice, so results would differ between machines.
    target_compile_options(${target} PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math
      -Wall -Wextra -Wpedantic -Wshadow -Wconversion $<$<BOOL:${NETPLAY_WARNINGS_AS_ERRORS}>:-Werror>)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # g++ 12 warns falsely inside std::string and std::optional when it optimizes.
    target_compile_options(${target} PRIVATE -Wno-restrict -Wno-maybe-uninitialized)
    # It takes a source that a unit includes for a header.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
    # In a large unit, g++ would use up its usual allowance for inlining before it reached the loops that read bits.
    target_compile_options(${target} PRIVATE --param=inline-unit-growth=200)
    # Collecting its garbage less often saves g++ 8% of its time.
    target_compile_options(${target} PRIVATE --param=ggc-min-heapsize=400000)
  endif()
  if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    # clang 19 warns of a call inside g++ 12's own std::stable_sort.
    target_compile_options(${target} PRIVATE -Wno-deprecated-declarations)
  endif()
endfunction()

# Adds sources to a target as one unit, since each unit pays for its headers and templates again. OPTIONS are for the
# compiler.
function(netplay_unit target name)
  cmake_parse_arguments(PARSE_ARGV 2 unit "" "" "SOURCES;OPTIONS")
  if(NETPLAY_UNITY)
    list(TRANSFORM unit_SOURCES REPLACE ".+" "#include \"\\0\"\n")
    list(JOIN unit_SOURCES "" includes)
    set(unit_SOURCES ${CMAKE_CURRENT_BINARY_DIR}/units/${name}.cpp)
    file(CONFIGURE OUTPUT ${unit_SOURCES} CONTENT "${includes}")
  endif()
  target_sources(${target} PRIVATE ${unit_SOURCES})
  set_source_files_properties(${unit_SOURCES} PROPERTIES COMPILE_OPTIONS "${unit_OPTIONS}")
endfunction()

# A library, netplay_FOLDER, of every source in a folder. Each further argument is a pattern, whose paths make a unit.
# The paths in no pattern, and the files that match EXCEPT, are those where a run spends no time. Light optimization
# builds them twice as fast.
function(netplay_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 library "" EXCEPT "")
  add_library(netplay_${folder} STATIC)
  file(GLOB_RECURSE rest CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  set(other_system windows)
  if(WIN32)
    set(other_system posix)
  endif()
  list(FILTER rest EXCLUDE REGEX "/main\\.cpp$|/netem/os/(${other_system}|linux/preload)/")
  if(NOT netplay_has_virtual_clock)
    list(FILTER rest EXCLUDE REGEX "/netem/os/linux/")
  endif()
  foreach(pattern IN LISTS library_UNPARSED_ARGUMENTS)
    set(sources ${rest})
    list(FILTER sources INCLUDE REGEX "/${folder}/(${pattern})(/[^/]*|\\.cpp)$")
    list(FILTER sources EXCLUDE REGEX "/(${library_EXCEPT})\\.cpp$")
    list(REMOVE_ITEM rest ${sources})
    string(REGEX MATCH "[a-z_]+" first ${pattern})
    # Only the unit that begins with harness/game has loops that -O3 turns into vector instructions.
    set(level $<$<NOT:$<STREQUAL:${first},game>>:${optimized}>)
    netplay_unit(netplay_${folder} ${folder}_${first} SOURCES ${sources} OPTIONS ${level} ${NETPLAY_HOT_OPTIONS})
  endforeach()
  if(rest)
    netplay_unit(netplay_${folder} ${folder} SOURCES ${rest} OPTIONS ${lightly_optimized})
  endif()
  netplay_configure(netplay_${folder})
  if(NOT NETPLAY_UNITY)
    # Each small file would otherwise spend most of its time on these headers.
    target_precompile_headers(netplay_${folder} PRIVATE <algorithm> <functional> <memory> <ranges> <fmt/format.h>)
  endif()
  # It goes into the Node addon too. Hidden, its functions are called and inlined as directly as in the program.
  set_target_properties(netplay_${folder} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
endfunction()

# Reads a file that is embedded or installed. The version is set only in CMakeLists.txt, so a file that needs it holds a
# placeholder.
function(netplay_read_stamped path variable)
  cmake_path(NORMAL_PATH path)
  file(READ ${path} text)
  string(REPLACE "0.0.0-unstamped" ${PROJECT_VERSION} text "${text}")
  set(${variable} "${text}" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
endfunction()

# Compiles the files that match the patterns under a folder into a target, as the function `name`.
function(netplay_embed target name folder)
  set(root ${PROJECT_SOURCE_DIR}/${folder})
  list(TRANSFORM ARGN PREPEND ${root}/)
  file(GLOB paths CONFIGURE_DEPENDS RELATIVE ${root} ${ARGN})
  set(entries "")
  foreach(path IN LISTS paths)
    netplay_read_stamped(${root}/${path} text)
    string(APPEND entries "      {\"${path}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${name}.cpp @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
endfunction()

# Generates the list of commands from the files in cli/commands/, so that a new command is one new file.
function(netplay_list_commands target)
  set(root ${PROJECT_SOURCE_DIR}/cli/commands)
  file(GLOB names CONFIGURE_DEPENDS RELATIVE ${root} ${root}/*.cpp)
  list(TRANSFORM names REPLACE "\\.cpp$" "")
  set(finders "")
  foreach(name IN LISTS names)
    string(APPEND finders "  if (name == \"${name}\") return ${name}_command();\n")
  endforeach()
  list(TRANSFORM names APPEND "_command()")
  list(REMOVE_ITEM names "run_command()")
  list(JOIN names ", " others)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/commands.cpp.in commands.cpp @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/commands.cpp)
endfunction()
