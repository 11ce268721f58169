# One boot runs all that needs a device: see `checks`.
add_executable(guest_workload_test workload_test.cpp)
target_link_libraries(guest_workload_test PRIVATE test_main verbcheck_harness verbcheck_real)

add_test(NAME guest
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run --devices 2 --sockets 2 --timeout 1500
                 ${CMAKE_CURRENT_SOURCE_DIR}/checks ${PROJECT_BINARY_DIR}
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(guest PROPERTIES LABELS guest TIMEOUT 1800 PROCESSORS 2)
