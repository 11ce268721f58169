# find_package(verbcheck [COMPONENTS testing]) gives
#   verbcheck::verbcheck       the program
#   verbcheck::testing         the C++ library, if those that it needs are there; the component requires it
#   verbcheck_add_scenarios()  see AddScenarios.cmake
#   verbcheck_SCENARIOS_DIR    the example scenarios

# Through links, since /lib/cmake is /usr/lib/cmake on most systems.
get_filename_component(_verbcheck_root "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_verbcheck_root "${_verbcheck_root}/../../.." ABSOLUTE)
set(verbcheck_SCENARIOS_DIR "${_verbcheck_root}/share/verbcheck/scenarios")
include("${CMAKE_CURRENT_LIST_DIR}/AddScenarios.cmake")

if(NOT TARGET verbcheck::verbcheck)
  add_executable(verbcheck::verbcheck IMPORTED)
  set_property(TARGET verbcheck::verbcheck PROPERTY IMPORTED_LOCATION "${_verbcheck_root}/bin/verbcheck")
endif()

set(_verbcheck_libraries "")
set(_verbcheck_missing "")
foreach(_verbcheck_name boost_context fmt ibverbs rdmacm simgrid sodium xxhash yaml-cpp)
  if(_verbcheck_name STREQUAL "simgrid" AND NOT @has_simgrid@)
    continue()
  endif()
  find_library(verbcheck_${_verbcheck_name}_LIBRARY ${_verbcheck_name})
  mark_as_advanced(verbcheck_${_verbcheck_name}_LIBRARY)
  list(APPEND _verbcheck_libraries "${verbcheck_${_verbcheck_name}_LIBRARY}")
  if(NOT verbcheck_${_verbcheck_name}_LIBRARY)
    string(REPLACE "_" "-" _verbcheck_name ${_verbcheck_name})
    string(APPEND _verbcheck_missing " lib${_verbcheck_name}-dev")
  endif()
endforeach()

if(NOT _verbcheck_missing AND NOT TARGET verbcheck::testing)
  add_library(verbcheck::testing STATIC IMPORTED)
  set_target_properties(verbcheck::testing PROPERTIES
    IMPORTED_LOCATION "${_verbcheck_root}/lib/libverbcheck_testing.a"
    IMPORTED_LINK_INTERFACE_LANGUAGES CXX
    INTERFACE_COMPILE_FEATURES cxx_std_20
    INTERFACE_INCLUDE_DIRECTORIES "${_verbcheck_root}/include"
    INTERFACE_LINK_LIBRARIES "${_verbcheck_libraries};-pthread")
endif()

foreach(_verbcheck_name IN LISTS verbcheck_FIND_COMPONENTS)
  if(_verbcheck_name STREQUAL "testing" AND TARGET verbcheck::testing)
    set(verbcheck_testing_FOUND TRUE)
  elseif(verbcheck_FIND_REQUIRED_${_verbcheck_name})
    set(verbcheck_FOUND FALSE)
    set(verbcheck_NOT_FOUND_MESSAGE "There is no component ${_verbcheck_name}; the only one is testing.")
    if(_verbcheck_name STREQUAL "testing")
      set(verbcheck_NOT_FOUND_MESSAGE "verbcheck::testing needs the packages${_verbcheck_missing}.")
    endif()
  endif()
endforeach()
