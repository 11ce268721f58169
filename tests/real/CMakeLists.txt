# What needs no device. tests/conformance and tests/guest have the rest.
verbcheck_suite(verbcheck_real Threads::Threads)
