verbcheck_suite(verbcheck_testing verbcheck_harness verbcheck_model_check verbcheck_model_fabric)
target_sources(testing_test PRIVATE protocols.cpp)
set_tests_properties(testing_test PROPERTIES ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache)

add_test(NAME testing_exec COMMAND verbcheck exec -- $<TARGET_FILE:testing_test> --run_test=on_verbs)
set_tests_properties(testing_exec PROPERTIES LABELS exec TIMEOUT 300)

add_test(NAME testing_guest COMMAND ${PROJECT_SOURCE_DIR}/tests/guest/run $<TARGET_FILE:testing_test> --run_test=on_verbs
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(testing_guest PROPERTIES LABELS guest TIMEOUT 900 PROCESSORS 2)
