# One test for each shipped scenario. Names that begin with _ are parts of others.
file(GLOB_RECURSE scenarios CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/scenarios/*.yaml)
list(FILTER scenarios EXCLUDE REGEX "/_")
foreach(scenario ${scenarios})
  add_test(NAME ${scenario} COMMAND verbcheck test ${scenario} --jobs 1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${scenario} PROPERTIES LABELS scenario TIMEOUT 300
                       ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache)
endforeach()
