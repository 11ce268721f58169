pkg_check_modules(RdmaCm REQUIRED IMPORTED_TARGET librdmacm)
pkg_check_modules(Sodium REQUIRED IMPORTED_TARGET libsodium)
verbcheck_folder(USES verbcheck_transport verbcheck_files
                 PRIVATE fmt::fmt nlohmann_json::nlohmann_json PkgConfig::Verbs PkgConfig::RdmaCm PkgConfig::Sodium
                         Threads::Threads ${CMAKE_DL_LIBS})
