verbcheck_folder(USES verbcheck_files verbcheck_model_profiles verbcheck_transport
                 PRIVATE fmt::fmt Eigen3::Eigen PkgConfig::XxHash)
