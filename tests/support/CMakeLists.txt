add_library(test_support STATIC generator.cpp protocol_generator.cpp race_generator.cpp loaded.cpp)
target_link_libraries(test_support PUBLIC verbcheck_harness verbcheck_model_check verbcheck_model_profiles fmt::fmt)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
