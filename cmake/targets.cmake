# The settings that every target of ours shares.
function(netplay_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${NETPLAY_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    if(IS_ABSOLUTE ${source})
      file(RELATIVE_PATH group ${PROJECT_SOURCE_DIR} ${folder})
      # Each unit pays for its headers again, so tests are grouped by the top folder that they test.
      string(REGEX MATCH "^[^/]*(/[^/]*)?" group ${group})
      string(MAKE_C_IDENTIFIER ${group} group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    # A fused multiply-add rounds once where the source rounds twice, so results would differ between machines.
    target_compile_options(${target} PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math
      -Wall -Wextra -Wpedantic -Wshadow -Wconversion $<$<BOOL:${NETPLAY_WARNINGS_AS_ERRORS}>:-Werror>)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # g++ 12 warns falsely inside std::string and std::optional when it optimizes.
    target_compile_options(${target} PRIVATE -Wno-restrict -Wno-maybe-uninitialized)
    # It takes a source that a unit includes for a header.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
  endif()
  if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    # clang 19 warns of a call inside g++ 12's own std::stable_sort.
    target_compile_options(${target} PRIVATE -Wno-deprecated-declarations)
  endif()
endfunction()

# A library, netplay_FOLDER, of every source in a folder.
function(netplay_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(netplay_${folder} STATIC ${sources})
  netplay_configure(netplay_${folder})
  # It goes into the Node addon too. Hidden, its functions are called and inlined as directly as in the program.
  set_target_properties(netplay_${folder} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
endfunction()

# Compiles the files that match the patterns under a folder into a target, as the function `name`.
function(netplay_embed target name folder)
  set(root ${PROJECT_SOURCE_DIR}/${folder})
  list(TRANSFORM ARGN PREPEND ${root}/)
  file(GLOB paths CONFIGURE_DEPENDS RELATIVE ${root} ${ARGN})
  set(entries "")
  foreach(path IN LISTS paths)
    file(READ ${root}/${path} text)
    string(APPEND entries "      {\"${path}\", R\"embedded(${text})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${root}/${path})
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${name}.cpp @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
endfunction()

# Generates the list of commands from the files in cli/commands/, so that a new command is one new file.
function(netplay_list_commands target)
  set(root ${PROJECT_SOURCE_DIR}/cli/commands)
  file(GLOB names CONFIGURE_DEPENDS RELATIVE ${root} ${root}/*.cpp)
  list(TRANSFORM names REPLACE "\\.cpp$" "_command()")
  list(REMOVE_ITEM names "run_command()")
  list(JOIN names ", " others)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/commands.cpp.in commands.cpp @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/commands.cpp)
endfunction()
