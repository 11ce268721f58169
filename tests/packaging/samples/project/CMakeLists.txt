# A user's project. With -DFETCH_FROM=URL and -DFETCH_COMMIT=HASH it builds verbcheck from that repository.
cmake_minimum_required(VERSION 3.25)
project(my_transport CXX)
enable_testing()

if(FETCH_FROM)
  include(FetchContent)
  FetchContent_Declare(verbcheck GIT_REPOSITORY ${FETCH_FROM} GIT_TAG ${FETCH_COMMIT})
  FetchContent_MakeAvailable(verbcheck)
else()
  find_package(verbcheck 0.1 REQUIRED COMPONENTS testing)
endif()

verbcheck_add_scenarios(scenarios)
verbcheck_add_scenarios(${verbcheck_SCENARIOS_DIR}/protocols/polled-ring.yaml PREFIX example/ ARGS --jobs 1)
add_test(NAME timed COMMAND verbcheck::verbcheck run ${CMAKE_CURRENT_SOURCE_DIR}/scenarios/hello.yaml)
add_test(NAME simulated_device COMMAND verbcheck::verbcheck exec -- ibv_devinfo)

find_package(Boost REQUIRED COMPONENTS unit_test_framework)
add_executable(flag_test flag_test.cpp)
target_link_libraries(flag_test PRIVATE verbcheck::testing Boost::unit_test_framework)
add_test(NAME flag_test COMMAND flag_test)
