# They build topologies, and compare the sharing of links with SimGrid's.
if(NOT TARGET PkgConfig::SimGrid)
  message(WARNING "Without SimGrid the fabric's tests are left out, and other tests of networks fail.")
  return()
endif()
verbcheck_suite(verbcheck_model_fabric test_support PkgConfig::SimGrid)
