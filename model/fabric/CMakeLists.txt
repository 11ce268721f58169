verbcheck_folder(USES verbcheck_model_host verbcheck_model_profiles PRIVATE fmt::fmt PkgConfig::SimGrid)

# It alone includes SimGrid, whose macros would reach the other files.
set_source_files_properties(platform.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
