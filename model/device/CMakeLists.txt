verbcheck_folder(USES verbcheck_transport PRIVATE fmt::fmt PkgConfig::XxHash)
