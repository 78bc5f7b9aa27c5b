# find_package(netplay) gives netplay::game and netplay::program, which need nothing else.
# find_package(netplay COMPONENTS playtest) adds netplay::playtest, which needs C++, fmt and libuv.

include(${CMAKE_CURRENT_LIST_DIR}/game-targets.cmake)

foreach(netplay_component IN LISTS netplay_FIND_COMPONENTS)
  if(netplay_component STREQUAL "playtest" AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/playtest-targets.cmake)
    include(CMakeFindDependencyMacro)
    find_dependency(fmt)
    find_dependency(Threads)
    include(${CMAKE_CURRENT_LIST_DIR}/libuv.cmake)
    if(NOT TARGET netplay::libuv)
      set(netplay_FOUND FALSE)
      set(netplay_NOT_FOUND_MESSAGE "netplay::playtest needs libuv, which Debian calls libuv1-dev")
      return()
    endif()
    include(${CMAKE_CURRENT_LIST_DIR}/playtest-targets.cmake)
    set(netplay_playtest_FOUND TRUE)
  elseif(netplay_FIND_REQUIRED_${netplay_component})
    set(netplay_FOUND FALSE)
    set(netplay_NOT_FOUND_MESSAGE
      "this netplay has no component ${netplay_component}; the only one is playtest, which the Windows zip lacks")
  endif()
endforeach()
