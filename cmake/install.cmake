# What other projects link to, what is installed, and the packages.

include(CMakePackageConfigHelpers)

add_library(netplay_game INTERFACE)
target_include_directories(netplay_game INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# LINK_ONLY keeps our own headers and flags away from the caller.
add_library(netplay_playtest INTERFACE)
target_link_libraries(netplay_playtest INTERFACE netplay_game $<LINK_ONLY:netplay_harness>)
target_compile_features(netplay_playtest INTERFACE cxx_std_17)

# The same names, whether netplay is found or fetched.
add_library(netplay::game ALIAS netplay_game)
add_library(netplay::playtest ALIAS netplay_playtest)
add_executable(netplay::program ALIAS netplay)
set_target_properties(netplay_game PROPERTIES EXPORT_NAME game)
set_target_properties(netplay_playtest PROPERTIES EXPORT_NAME playtest)
set_target_properties(netplay PROPERTIES EXPORT_NAME program)

# A project that fetches netplay does not want it in its own packages.
if(NOT CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  return()
endif()

set(not_source REGEX "/(build|bin|obj|out|dist|node_modules|netplay)$" EXCLUDE)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/netplay)
if(WIN32)
  # One folder, with the program at its top.
  set(CMAKE_INSTALL_BINDIR .)
  set(CMAKE_INSTALL_DOCDIR .)
  set(data_folder .)
  set(CPACK_GENERATOR ZIP)
else()
  set(data_folder ${CMAKE_INSTALL_DATADIR}/netplay)
  set(CPACK_GENERATOR TGZ DEB)
  install(TARGETS netplay_node DESTINATION lib/netplay)
  install(FILES ${runtime_files} DESTINATION lib/netplay)
  if(netplay_has_virtual_clock)
    install(TARGETS netplay_clock DESTINATION lib/netplay)
  endif()
endif()

install(TARGETS netplay netplay_game EXPORT netplay-game)
install(EXPORT netplay-game NAMESPACE netplay:: FILE game-targets.cmake DESTINATION ${package_folder})
# MinGW's libraries would be of no use to Visual Studio.
if(NOT (WIN32 AND CMAKE_CROSSCOMPILING))
  install(TARGETS netplay_playtest netplay_harness netplay_bots netplay_netem EXPORT netplay-playtest
    ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/netplay)
  install(EXPORT netplay-playtest NAMESPACE netplay:: FILE playtest-targets.cmake DESTINATION ${package_folder})
endif()
# The public headers only ever grow, so any later version will do.
write_basic_package_version_file(netplay-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/netplay-config.cmake cmake/libuv.cmake ${PROJECT_BINARY_DIR}/netplay-config-version.cmake
  DESTINATION ${package_folder})

install(DIRECTORY sdk DESTINATION ${data_folder} ${not_source} REGEX "typescript/package\\.json$" EXCLUDE)
netplay_read_stamped(${PROJECT_SOURCE_DIR}/sdk/typescript/package.json npm_package)
file(WRITE ${PROJECT_BINARY_DIR}/npm/package.json "${npm_package}")
install(FILES ${PROJECT_BINARY_DIR}/npm/package.json DESTINATION ${data_folder}/sdk/typescript)
install(DIRECTORY include/netplay TYPE INCLUDE)
install(FILES scenarios/scenario.schema.json DESTINATION ${data_folder})
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC ${not_source})
# Those of the libraries that a cross build links in.
if(EXISTS ${PROJECT_BINARY_DIR}/libraries/licences)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/libraries/licences TYPE DOC)
endif()

if(NOT WIN32 AND (CMAKE_CROSSCOMPILING_EMULATOR OR NOT CMAKE_CROSSCOMPILING))
  set(manual ${PROJECT_BINARY_DIR}/manual)
  add_executable(netplay_manual cli/manual/main.cpp)
  netplay_configure(netplay_manual)
  target_compile_options(netplay_manual PRIVATE ${lightly_optimized})
  target_link_libraries(netplay_manual PRIVATE netplay_cli)
  add_custom_command(TARGET netplay_manual POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E make_directory ${manual}
    COMMAND netplay_manual ${manual}
    BYPRODUCTS ${manual}/netplay.1 ${manual}/netplay.bash ${manual}/_netplay ${manual}/tables.md)
  # So building the program is enough to install.
  add_dependencies(netplay netplay_manual)
  install(FILES ${manual}/netplay.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${manual}/netplay.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME netplay)
  install(FILES ${manual}/_netplay DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
endif()

set(CPACK_PACKAGE_FILE_NAME netplay-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The netplay project" CACHE STRING "The maintainer that the Debian package names")
set(CPACK_PACKAGE_DESCRIPTION "Runs a host and bot clients over simulated links, on a built-in game or your own,
and measures prediction, interpolation and traffic.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
if(NOT CMAKE_CROSSCOMPILING)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libfmt-dev, libuv1-dev")
include(CPack)
