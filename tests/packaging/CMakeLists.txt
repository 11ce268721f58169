# A sanitized archive would not link into the sample project.
if(PROJECT_IS_TOP_LEVEL AND NOT VERBCHECK_SANITIZE)
  add_test(NAME packaging COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${PROJECT_BINARY_DIR})
  set_tests_properties(packaging PROPERTIES LABELS packaging TIMEOUT 900)
endif()
