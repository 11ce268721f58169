pkg_check_modules(Sodium REQUIRED IMPORTED_TARGET libsodium)
verbcheck_folder(USES verbcheck_transport verbcheck_files
                 PRIVATE fmt::fmt PkgConfig::Verbs PkgConfig::Sodium Threads::Threads)
