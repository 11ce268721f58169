# rdma-core names its private version after its release, and programs use two calls of it. There is room for
# releases to come.
file(READ versions.map versions)
set(releases "")
foreach(release RANGE 15 99)
  if(NOT versions MATCHES "IBVERBS_PRIVATE_${release} ")
    string(APPEND versions "IBVERBS_PRIVATE_${release} {};\n")
    string(APPEND releases "VERBCHECK_PRIVATE_VERSION(${release})\n")
  endif()
endforeach()
file(GENERATE OUTPUT versions.map CONTENT "${versions}")
file(GENERATE OUTPUT private_versions.inc CONTENT "${releases}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS versions.map)
set_source_files_properties(private_versions.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB sources CONFIGURE_DEPENDS *.cpp ../wire/*.cpp)
replacement_library(ibverbs ${CMAKE_CURRENT_BINARY_DIR}/versions.map ${sources}
                    ${PROJECT_SOURCE_DIR}/transport/names.cpp ${PROJECT_SOURCE_DIR}/transport/support.cpp)
target_link_libraries(verbcheck_libibverbs PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(verbcheck_libibverbs SYSTEM PRIVATE ${XxHash_INCLUDE_DIRS})
