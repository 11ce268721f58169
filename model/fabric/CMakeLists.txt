verbcheck_folder(USES verbcheck_model_host verbcheck_model_profiles PRIVATE fmt::fmt PkgConfig::SimGrid)

# A request passes through a dozen of these files, and does so faster where they are compiled as one.
set_target_properties(verbcheck_model_fabric PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(platform.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
