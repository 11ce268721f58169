set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_VENDOR "The verbcheck authors")
set(CPACK_PACKAGE_CONTACT "The verbcheck authors" CACHE STRING "The maintainer of the .deb, as Name <address>")
# Debian requires an address, and the project has none that takes mail.
if(NOT CPACK_PACKAGE_CONTACT MATCHES "@")
  set(CPACK_DEBIAN_PACKAGE_MAINTAINER "${CPACK_PACKAGE_CONTACT} <maintainer@verbcheck.invalid>")
endif()
set(CPACK_PACKAGE_DESCRIPTION
    "verbcheck finds the ordering, polling and queue-limit bugs of RDMA transports
without a NIC. It explores every execution that a device allows, times
protocols in simulation, and runs them unchanged on real verbs.")
set(CPACK_PACKAGE_FILE_NAME verbcheck-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/BundleLibraries.cmake)
set(CPACK_VERBCHECK_SYSTEM_LIBRARIES /usr/lib/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu:/usr/lib64)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ibverbs-providers)
# To link the C++ library.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "libboost-context-dev, libfmt-dev, libibverbs-dev, librdmacm-dev, libsimgrid-dev, libsodium-dev, libxxhash-dev, libyaml-cpp-dev")
include(CPack)
