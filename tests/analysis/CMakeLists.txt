verbcheck_suite(verbcheck_analysis)

add_test(NAME comparison_page COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/page-in-browser $<TARGET_FILE:verbcheck>)
set_tests_properties(comparison_page PROPERTIES LABELS browser TIMEOUT 300)

add_test(NAME calibration_loop
         COMMAND ${PROJECT_SOURCE_DIR}/tests/guest/run --timeout 900
                 ${CMAKE_CURRENT_SOURCE_DIR}/loop-in-guest $<TARGET_FILE:verbcheck>
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(calibration_loop PROPERTIES LABELS guest TIMEOUT 1200 PROCESSORS 2)
