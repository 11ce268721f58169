add_executable(harness_bench EXCLUDE_FROM_ALL harness_bench.cpp)
target_link_libraries(harness_bench PRIVATE verbcheck_harness fmt::fmt)
target_compile_options(harness_bench PRIVATE -O2)
