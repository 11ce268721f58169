verbcheck_folder(USES verbcheck_transport verbcheck_files PRIVATE fmt::fmt)

# The files of shipped/ are compiled in, so that the program finds them wherever it is installed.
set(names rc rc-inorder rc-relaxed rc-stale-entries srd)
file(GLOB paths CONFIGURE_DEPENDS shipped/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
foreach(path ${paths})
  cmake_path(GET path STEM LAST_ONLY name)
  list(APPEND names ${name})
endforeach()
list(REMOVE_DUPLICATES names)

set(entries "")
foreach(name ${names})
  file(READ shipped/${name}.yaml text)
  string(APPEND entries "      {\"${name}\", R\"profile(${text})profile\"},\n")
endforeach()
configure_file(shipped.cpp.in shipped.cpp @ONLY)
target_sources(verbcheck_model_profiles PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/shipped.cpp)
