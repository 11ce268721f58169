# The product needs only its headers.
pkg_check_modules(RdmaCm REQUIRED IMPORTED_TARGET GLOBAL librdmacm)

# replacement_library(NAME VERSION_SCRIPT SOURCE...): the target verbcheck_libNAME.
# It is loaded into other people's programs, so it has its own build of what it shares with the server: position
# independent, without sanitizers, and with a private C++ runtime. It is never unloaded, because other modules come
# to call its stand-ins for munmap and free. The runtime takes the number of its symbols from the old hash table.
function(replacement_library name versions)
  set(target verbcheck_lib${name})
  add_library(${target} SHARED ${ARGN})
  target_compile_options(${target} PRIVATE -fno-sanitize=all -fno-semantic-interposition)
  target_link_libraries(${target} PRIVATE Threads::Threads)
  target_link_options(${target} PRIVATE -fno-sanitize=all -static-libstdc++ LINKER:-z,defs,-z,nodelete
                      LINKER:-Bsymbolic,--hash-style=both LINKER:--version-script=${versions})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name}
    SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/verbcheck
    LINK_DEPENDS ${versions})
  # Not beside the system's libraries, where it could be loaded in place of the real one.
  install(TARGETS ${target} LIBRARY DESTINATION lib/verbcheck)
endfunction()

add_subdirectory(wire)
add_subdirectory(libibverbs)
add_subdirectory(librdmacm)
add_subdirectory(vendors)
add_subdirectory(device_files)
add_subdirectory(device)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_subdirectory(runtime)
endif()
add_subdirectory(supervisor)
