verbcheck_folder(USES verbcheck_harness verbcheck_model_check verbcheck_model_profiles PRIVATE fmt::fmt)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS VERBCHECK_VERSION="${PROJECT_VERSION}")
