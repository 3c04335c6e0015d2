cmake_minimum_required(VERSION 3.16)
project(consumer CXX)

foreach(incompatible 0.0 1000)
  find_package(gpux ${incompatible} QUIET)
  if(gpux_FOUND)
    message(FATAL_ERROR "gpux ${gpux_VERSION} passed for version ${incompatible}")
  endif()
endforeach()

find_package(gpux ${WANTED_VERSION} REQUIRED)
find_package(gpux REQUIRED) # As another dependency might ask again.

add_executable(app main.cpp)
target_link_libraries(app PRIVATE gpux::gpux)
