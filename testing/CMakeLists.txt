verbcheck_folder(USES verbcheck_transport
                 PRIVATE verbcheck_report verbcheck_real Boost::context fmt::fmt)
add_library(verbcheck::testing ALIAS verbcheck_testing)

# A project that fetches verbcheck includes <verbcheck/testing/...>, as one that finds it installed does.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/verbcheck)
foreach(folder testing transport)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/include/verbcheck/${folder} SYMBOLIC)
endforeach()
target_include_directories(verbcheck_testing INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
