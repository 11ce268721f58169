verbcheck_folder(USES verbcheck_report
                 PRIVATE CLI11::CLI11 fmt::fmt
                         verbcheck_model_fabric verbcheck_exec_supervisor verbcheck_real verbcheck_analysis)
# CLI11 is slow to build, and reads only a few words. But at -O0 the linker would give its copies of std::string's
# functions to the whole program.
set_source_files_properties(parser.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)

add_executable(verbcheck main.cpp)
target_link_libraries(verbcheck PRIVATE verbcheck_cli ${CMAKE_DL_LIBS})
target_link_options(verbcheck PRIVATE LINKER:--as-needed)
add_dependencies(verbcheck verbcheck_simgrid_module)
set_target_properties(verbcheck PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# compare, calibrate and visit run these scenarios wherever the program is installed.
file(GLOB paths CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/scenarios/benchmarks/*.yaml
                                  ${PROJECT_SOURCE_DIR}/scenarios/litmus/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
set(entries "")
foreach(path ${paths})
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/scenarios ${path})
  file(READ ${path} text)
  string(APPEND entries "      {\"${name}\", R\"scenario(${text})scenario\"},\n")
endforeach()
configure_file(built_in_files.cpp.in built_in_files.cpp @ONLY)
target_sources(verbcheck_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/built_in_files.cpp)
