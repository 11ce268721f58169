cmake_minimum_required(VERSION 3.20...3.25)
project(verbcheck VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Checks, times and replays RDMA protocols")

# CMake sets this by itself from 3.21 on.
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" PROJECT_IS_TOP_LEVEL)

option(VERBCHECK_TESTS "Build verbcheck's own tests" ${PROJECT_IS_TOP_LEVEL})
option(VERBCHECK_SIMGRID "Use SimGrid if it is installed. Every network but a single switch needs it" ON)
option(VERBCHECK_UNITY "Compile each folder as one unit: off for an editor, or to rebuild single files" ON)
option(VERBCHECK_WERROR "Treat compiler warnings as errors" OFF)
option(VERBCHECK_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Folders.cmake)

foreach(folder transport files harness model exec real analysis report testing cli packaging)
  add_subdirectory(${folder})
endforeach()

if(VERBCHECK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
