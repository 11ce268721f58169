pkg_check_modules(Sodium REQUIRED IMPORTED_TARGET libsodium)
verbcheck_folder(USES verbcheck_transport verbcheck_files
                 PRIVATE fmt::fmt PkgConfig::Verbs PkgConfig::Sodium Threads::Threads)

# Most of a file's build time here goes into the standard library and the variant of messages, so files are built
# in batches. The twin is never built: it gives editors and clang-tidy a command for each file.
set_target_properties(verbcheck_real PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
add_library(verbcheck_real_files OBJECT EXCLUDE_FROM_ALL $<TARGET_PROPERTY:verbcheck_real,SOURCES>)
target_link_libraries(verbcheck_real_files PRIVATE verbcheck_real)
