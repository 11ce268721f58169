verbcheck_folder(USES verbcheck_model_host verbcheck_model_profiles PRIVATE fmt::fmt PkgConfig::SimGrid)
