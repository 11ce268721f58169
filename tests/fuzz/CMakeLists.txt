add_library(fuzz_targets STATIC
            expression.cpp frame.cpp measurements.cpp own_files.cpp profile.cpp scenario.cpp trace.cpp yaml.cpp)
target_link_libraries(fuzz_targets PUBLIC verbcheck_analysis verbcheck_real verbcheck_report)
target_include_directories(fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR}/tests)

verbcheck_suite(fuzz_targets)

# Every build compiles these, so that they cannot rot. Only that of scripts/fuzz can link them.
add_library(fuzz_entry OBJECT libfuzzer.cpp text_mutation.cpp)
target_link_libraries(fuzz_entry PUBLIC fuzz_targets)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=fuzzer-no-link")
  target_compile_options(fuzz_entry PRIVATE -O1 -fno-sanitize=all)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_entry)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
