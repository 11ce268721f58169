add_executable(loading_bench EXCLUDE_FROM_ALL loading_bench.cpp)
target_link_libraries(loading_bench PRIVATE verbcheck_analysis verbcheck_harness fmt::fmt)
target_include_directories(loading_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(loading_bench PRIVATE -O2)
