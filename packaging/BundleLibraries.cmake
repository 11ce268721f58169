# CPack runs this before it packs. It adds to the tarball the shared libraries that other distributions have in
# other versions, or not at all. SimGrid stays out: Debian's build of it loads libraries that are under the GPL.
if(NOT CPACK_GENERATOR STREQUAL "TGZ")
  return()
endif()
find_program(patchelf patchelf)
if(NOT patchelf)
  message(FATAL_ERROR "The tarball needs patchelf. Install it, or make only the .deb with -G DEB.")
endif()

set(tree ${CPACK_TEMPORARY_DIRECTORY})
set(system ${CPACK_VERBCHECK_SYSTEM_LIBRARIES})

function(set_runpath file path)
  execute_process(COMMAND ${patchelf} --set-rpath ${path} ${file} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Debian keeps a library's licence with its package.
function(copy_licence library)
  cmake_path(GET library FILENAME name)
  execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  if(EXISTS /usr/share/doc/${package}/copyright)
    configure_file(/usr/share/doc/${package}/copyright ${tree}/share/doc/verbcheck/libraries/${package} COPYONLY)
  else()
    message(WARNING "The tarball has ${name}, but not its licence. Add that before you pass the tarball on.")
  endif()
endfunction()

# The C and C++ runtimes belong to the system, and newer ones run older programs.
execute_process(COMMAND ldd ${tree}/bin/verbcheck OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "=> /[^\n]* \\(0x" libraries "${listing}")
list(TRANSFORM libraries REPLACE "^=> (.*) \\(0x$" "\\1")
list(FILTER libraries EXCLUDE REGEX "/(ld-linux[^/]*|lib(c|m|dl|pthread|rt|gcc_s|stdc\\+\\+))\\.so[^/]*$")

foreach(library ${libraries})
  cmake_path(GET library FILENAME name)
  file(REAL_PATH ${library} original)
  # rdma-core loads only the providers of its own release, so the system's copy must come first. Ours only lets
  # the program start where there is none.
  if(name MATCHES "^lib(ibverbs|rdmacm|nl)")
    set(copy ${tree}/lib/verbcheck/fallback/${name})
    set(runpath "${system}:$ORIGIN")
  else()
    set(copy ${tree}/lib/verbcheck/bundled/${name})
    set(runpath "$ORIGIN")
  endif()
  configure_file(${original} ${copy} COPYONLY)
  set_runpath(${copy} ${runpath})
  copy_licence(${original})
endforeach()
set_runpath(${tree}/bin/verbcheck
            "$ORIGIN/../lib/verbcheck/bundled:${system}:$ORIGIN/../lib/verbcheck/fallback")
