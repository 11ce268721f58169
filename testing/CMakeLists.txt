verbcheck_folder(USES verbcheck_transport
                 PRIVATE verbcheck_report verbcheck_real Boost::context fmt::fmt)
add_library(verbcheck::testing ALIAS verbcheck_testing)
