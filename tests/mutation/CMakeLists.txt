# All mutants take too long for each change, so the suite runs a few of them.
if(CMAKE_GENERATOR STREQUAL "Ninja" AND NOT VERBCHECK_SANITIZE)
  add_test(NAME mutants COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run --sample 3 --seed 1 ${PROJECT_BINARY_DIR})
  set_tests_properties(mutants PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER} TIMEOUT 600)
endif()
