# Includes are paths from the top of the source tree. A project that fetches verbcheck does not inherit this.
include_directories(${PROJECT_SOURCE_DIR})

option(VERBCHECK_PRECOMPILE "Precompile system headers, which speeds up a build without unity" OFF)

# Only system headers, so that a file still needs its own includes of ours.
function(precompile_system_headers target sources)
  list(LENGTH sources count)
  if(count LESS 5)
    return()
  endif()
  target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <deque> <functional> <map> <memory> <optional>
                            <ranges> <set> <span> <string> <unordered_map> <variant> <vector> <fmt/core.h>)
  if(target MATCHES "_(cli|report)$")
    target_precompile_headers(${target} PRIVATE <nlohmann/json.hpp>)
    target_compile_definitions(${target} PRIVATE JSON_USE_IMPLICIT_CONVERSIONS=0)  # As files/json.hpp sets it.
  endif()
endfunction()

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
  if(VERBCHECK_PRECOMPILE)
    precompile_system_headers(verbcheck_${name} "${sources}")
  endif()
  # With sanitizers, even -Og makes these take minutes to compile, and the tests spend little time in them.
  if(VERBCHECK_SANITIZE AND folder MATCHES "^(model/fabric|analysis|report|real|testing)$")
    target_compile_options(verbcheck_${name} PRIVATE -O0)
  endif()
  set_target_properties(verbcheck_${name} PROPERTIES
    VERBCHECK_FOLDER ${folder} VERBCHECK_USES "${arg_USES}" VERBCHECK_PRIVATE "${arg_PRIVATE}")
  set_property(GLOBAL APPEND PROPERTY VERBCHECK_FOLDER_TARGETS verbcheck_${name})
endfunction()
