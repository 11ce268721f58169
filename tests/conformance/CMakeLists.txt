# One suite for every backend: conformance_test -- [sim|verbs|ranks|verbs-cm|ranks-cm] [PROFILE] [DEVICE...]
# tests/guest runs it on Soft-RoCE.
verbcheck_suite(verbcheck_harness verbcheck_model_fabric verbcheck_model_profiles verbcheck_real)
target_sources(conformance_test PRIVATE backend.cpp)

add_test(NAME conformance_sim_soft_roce COMMAND conformance_test -- sim soft-roce)
set_tests_properties(conformance_sim_soft_roce PROPERTIES LABELS unit TIMEOUT 600)
add_test(NAME conformance_sim_efa COMMAND conformance_test -- sim efa)
set_tests_properties(conformance_sim_efa PROPERTIES LABELS unit TIMEOUT 600)
