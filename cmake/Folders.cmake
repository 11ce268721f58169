# Includes are paths from the top of the source tree. A project that fetches verbcheck does not inherit this.
include_directories(${PROJECT_SOURCE_DIR})

# verbcheck_folder([USES target...] [PRIVATE target...])
#
# Makes the current folder, with its subfolders, the static library verbcheck_<folder>. The folder may include the
# headers of the folders that it names, and of those that they name under USES. The test `layers` checks that.
function(verbcheck_folder)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "USES;PRIVATE")
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE "/" "_" name ${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(verbcheck_${name} STATIC ${sources})
  target_compile_features(verbcheck_${name} PUBLIC cxx_std_20)
  target_link_libraries(verbcheck_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
  set_target_properties(verbcheck_${name} PROPERTIES
    VERBCHECK_FOLDER ${folder} VERBCHECK_USES "${arg_USES}" VERBCHECK_PRIVATE "${arg_PRIVATE}")
  set_property(GLOBAL APPEND PROPERTY VERBCHECK_FOLDER_TARGETS verbcheck_${name})
endfunction()
