verbcheck_folder(USES verbcheck_report PRIVATE CLI11::CLI11 fmt::fmt)
foreach(folder model_fabric model_ibverbs real analysis)
  target_link_libraries(verbcheck_cli PRIVATE $<TARGET_NAME_IF_EXISTS:verbcheck_${folder}>)
endforeach()
# CLI11 takes three times as long to build with optimisation, and reads only a few words.
set_source_files_properties(parser.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(verbcheck main.cpp)
target_link_libraries(verbcheck PRIVATE verbcheck_cli)
set_target_properties(verbcheck PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
