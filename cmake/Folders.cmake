# verbcheck_folder([USES target...] [PRIVATE target...])
#
# Makes the current folder, with its subfolders, the static library verbcheck_<folder>. Its headers are
# reached through an include root that holds nothing else, so an include against the direction of the
# dependencies fails to build.
function(verbcheck_folder)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "USES;PRIVATE")
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE "/" "_" name ${folder})
  set(root ${PROJECT_BINARY_DIR}/include/${name})
  cmake_path(SET link ${root}/verbcheck/${folder})
  cmake_path(GET link PARENT_PATH link_parent)
  file(MAKE_DIRECTORY ${link_parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${link} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(verbcheck_${name} STATIC ${sources})
  target_compile_features(verbcheck_${name} PUBLIC cxx_std_20)
  target_include_directories(verbcheck_${name} PUBLIC $<BUILD_INTERFACE:${root}> $<INSTALL_INTERFACE:include>)
  target_link_libraries(verbcheck_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
endfunction()
