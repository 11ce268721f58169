if(TARGET PkgConfig::SimGrid)
  set(simgrid PkgConfig::SimGrid)
  set_source_files_properties(absent.cpp PROPERTIES HEADER_FILE_ONLY ON)
else()
  set(simgrid "")
  set_source_files_properties(platform.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
verbcheck_folder(USES verbcheck_transport PRIVATE ${simgrid})
set_target_properties(verbcheck_model_simgrid PROPERTIES POSITION_INDEPENDENT_CODE ON)

# The program loads it on first use, since SimGrid's libraries take longer to load than most checks take to run.
add_library(verbcheck_simgrid_module MODULE $<TARGET_OBJECTS:verbcheck_model_simgrid>)
target_link_libraries(verbcheck_simgrid_module PRIVATE ${simgrid})
target_link_options(verbcheck_simgrid_module PRIVATE LINKER:-z,defs)
set_target_properties(verbcheck_simgrid_module PROPERTIES
  OUTPUT_NAME verbcheck_simgrid
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/verbcheck)
install(TARGETS verbcheck_simgrid_module LIBRARY DESTINATION lib/verbcheck)
