verbcheck_folder(USES verbcheck_transport verbcheck_files PRIVATE Boost::headers fmt::fmt)

# Three units, so that two cores share the longest job of the build.
set_target_properties(verbcheck_harness PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(part compiler interpreter loader)
  file(GLOB sources CONFIGURE_DEPENDS ${part}/*.cpp)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${part})
endforeach()
set_source_files_properties(constants.cpp form.cpp scenario.cpp schema.cpp PROPERTIES UNITY_GROUP loader)

# An instruction that a switch leaves out is an error in every build.
target_compile_options(verbcheck_harness PRIVATE -Werror=switch)
