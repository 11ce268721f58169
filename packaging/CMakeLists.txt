# A project that fetches verbcheck gets the same names as one that finds it installed.
add_executable(verbcheck::verbcheck ALIAS verbcheck)
set(verbcheck_SCENARIOS_DIR ${PROJECT_SOURCE_DIR}/scenarios CACHE INTERNAL "verbcheck's example scenarios")
include(AddScenarios.cmake)

if(PROJECT_IS_TOP_LEVEL)
  include(Install.cmake)
  include(Packages.cmake)
endif()
