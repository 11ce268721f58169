#define BOOST_TEST_MODULE verbcheck
#include <boost/test/unit_test.hpp>
