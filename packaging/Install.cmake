# The folders are fixed, not those of GNUInstallDirs: the program and the CMake package find their parts by relative
# paths, so that an installed tree can be moved. exec installs its own libraries.
install(TARGETS verbcheck RUNTIME DESTINATION bin)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/scenarios DESTINATION share/verbcheck)
install(DIRECTORY ci DESTINATION share/verbcheck)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/verbcheck)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md DESTINATION share/doc/verbcheck)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/verbcheck RENAME copyright)
# The pages link to ../scenarios.
file(CREATE_LINK ../../verbcheck/scenarios ${CMAKE_CURRENT_BINARY_DIR}/scenarios SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/scenarios DESTINATION share/doc/verbcheck)

# What `verbcheck COMMAND` prints, as FOLDER/NAME.
function(install_output command folder name)
  set(file ${CMAKE_CURRENT_BINARY_DIR}/${command}.out)
  add_custom_command(OUTPUT ${file} COMMAND verbcheck ${command} -o ${file} DEPENDS verbcheck VERBATIM)
  set(generated ${generated} ${file} PARENT_SCOPE)
  install(FILES ${file} DESTINATION ${folder} RENAME ${name})
endfunction()
install_output(manual share/man/man1 verbcheck.1)
install_output(completion share/bash-completion/completions verbcheck)
install_output(schema share/verbcheck scenario.schema.json)

# One archive holds the C++ library with all of ours that it uses, so that our folders are no part of the interface.
set(parts "")
set(unvisited verbcheck_testing)
while(unvisited)
  list(POP_FRONT unvisited part)
  if(part MATCHES "^verbcheck_" AND NOT part IN_LIST parts)
    list(APPEND parts ${part})
    get_property(used TARGET ${part} PROPERTY LINK_LIBRARIES)
    list(APPEND unvisited ${used})
  endif()
endwhile()
list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_library(verbcheck_archive STATIC ${objects})
set_target_properties(verbcheck_archive PROPERTIES OUTPUT_NAME verbcheck_testing LINKER_LANGUAGE CXX)
install(TARGETS verbcheck_archive ARCHIVE DESTINATION lib)
foreach(folder transport testing)
  file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.hpp)
  install(FILES ${headers} DESTINATION include/verbcheck/${folder})
endforeach()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(verbcheck-config-version.cmake COMPATIBILITY AnyNewerVersion)
set(has_simgrid 0)
if(TARGET PkgConfig::SimGrid)
  set(has_simgrid 1)
endif()
configure_file(verbcheck-config.cmake verbcheck-config.cmake @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/verbcheck-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/verbcheck-config-version.cmake AddScenarios.cmake
        DESTINATION lib/cmake/verbcheck)

# All that is installed, and none of the tests.
add_custom_target(installable ALL DEPENDS ${generated})
add_dependencies(installable verbcheck_archive verbcheck_libibverbs verbcheck_device_files)
