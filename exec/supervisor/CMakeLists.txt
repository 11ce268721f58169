pkg_check_modules(Dwarf REQUIRED IMPORTED_TARGET libdw)
verbcheck_folder(USES verbcheck_exec_device verbcheck_model_check PRIVATE fmt::fmt PkgConfig::Dwarf)
add_dependencies(verbcheck_exec_supervisor verbcheck_libibverbs verbcheck_librdmacm verbcheck_vendors
                 verbcheck_device_files)
if(TARGET verbcheck_runtime)
  add_dependencies(verbcheck_exec_supervisor verbcheck_runtime)
endif()
