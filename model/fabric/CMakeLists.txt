verbcheck_folder(USES verbcheck_model_host verbcheck_model_profiles verbcheck_model_simgrid PRIVATE fmt::fmt Threads::Threads)

# The files on the path of every request are a unit of their own. GCC may inline more there, without which
# tests/bench/fabric takes about 5% longer.
set_target_properties(verbcheck_model_fabric PROPERTIES UNITY_BUILD_MODE GROUP)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP rest)
set_source_files_properties(cores.cpp cpu_costs.cpp effects.cpp engines.cpp event_queue.cpp flows.cpp hosts.cpp nics.cpp
                            sending.cpp stages.cpp PROPERTIES UNITY_GROUP requests)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/verbcheck_model_fabric.dir/Unity/unity_requests_cxx.cxx
    PROPERTIES COMPILE_OPTIONS "--param=max-inline-insns-auto=120;--param=inline-unit-growth=200;--param=large-function-growth=400")
endif()
