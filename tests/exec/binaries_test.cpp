// Programs of other releases of rdma-core load as they are installed, or the report says what they miss.
#include <boost/test/unit_test.hpp>

#include "shell.hpp"

namespace verbcheck::tests {
namespace {

struct Binaries : Shell {
  static std::string built(const std::string& name) {
    return files::shell_word(PROGRAMS_FOLDER "/binaries/" + name);
  }

  static std::string note_on(const std::string& module) {
    return "note: " + module + " needs what verbcheck's libibverbs lacks:";
  }

  void require_both_named() const {
    BOOST_TEST(says(" ibv_of_the_future (IBVERBS_1.99)"), err);
    BOOST_TEST(says(" ibv_unheard_of (IBVERBS_1.1)"), err);
    BOOST_TEST(!says("ibv_get_device_list"), err);
  }
};

BOOST_FIXTURE_TEST_SUITE(binaries, Binaries)

BOOST_AUTO_TEST_CASE(a_program_with_its_own_newer_libibverbs_reaches_the_device) {
  BOOST_TEST(run("readelf -d " + built("newer") + " | grep '(RPATH)'") == 0);
  BOOST_TEST(run(built("newer")) == 1);
  BOOST_TEST(exec("-- " + built("newer")) == 0, err);
  BOOST_TEST(!says("lacks"), err);
}

BOOST_AUTO_TEST_CASE(the_profile_says_whether_data_is_in_order) {
  for (const auto& [device, answer] : {std::pair{"--profile rc", "in order 0, caps 0\n"},
                                       {"--profile rc --assume block-order", "in order 0, caps 2\n"},
                                       {"--profile rc-inorder", "in order 1, caps 3\n"}}) {
    BOOST_TEST(exec(device + (" -- " + built("newer"))) == 0, err);
    BOOST_TEST(out == answer);
  }
}

BOOST_AUTO_TEST_CASE(a_wheel_gets_the_device_before_and_after_another_user_of_it) {
  const std::string wheel = built("libwheel.so");
  for (const std::string& plugins : {wheel + " libibverbs.so.1", "libibverbs.so.1 " + wheel}) {
    BOOST_TEST(exec("-- " + built("plugin_host") + " " + plugins) == 0, err);
    BOOST_TEST(out == "in order 0, caps 0\n");
  }
}

BOOST_AUTO_TEST_CASE(vendors_libraries_say_that_the_device_is_not_theirs) {
  BOOST_TEST(exec("-- " + built("vendors")) == 0, err);
  BOOST_TEST(exec("--real-time -- " + built("vendors")) == 0, err);
}

// The files are empty, so only a replacement can load.
BOOST_AUTO_TEST_CASE(only_rdma_cores_libraries_are_replaced) {
  const auto loads = [&](const std::string& name) {
    run("touch " + name);
    exec("-- " + built("plugin_host") + " ./" + name);
    return out.empty();
  };
  for (const char* name : {"libmlx5.so", "libmlx5-89abcdef.so.1.25.57.0", "libefa.so.1", "libhns.so.1",
                           "libionic.so.1", "libmana.so.1", "libmlx4.so.1", "librdmacm.so.1"})
    BOOST_TEST(loads(name), name);
  for (const char* name : {"libmanager.so", "libefa-helper.so", "libibverbs-face.so"})
    BOOST_TEST(!loads(name), name);
}

BOOST_AUTO_TEST_CASE(each_public_symbol_of_the_installed_libraries_is_there) {
  for (const char* name : {"ibverbs", "rdmacm", "mlx5", "mlx4", "efa"}) {
    BOOST_TEST_REQUIRE(
        run(fmt::format(
            "list() {{ nm -D --defined-only \"$1\" | cut -d' ' -f3 | grep @@ | sort; }}; "
            "list \"$(pkg-config --variable=libdir libibverbs)/lib{0}.so\" >real && test -s real && "
            "list \"$(dirname {1})/lib/verbcheck/lib{0}.so\" >ours && comm -23 real ours | "
            "sed '/PRIVATE/d; /^ibv_register_driver@/d'",
            name, program)) == 0,
        err);
    BOOST_TEST(out == "");
  }
}

BOOST_AUTO_TEST_CASE(what_a_program_misses_is_named) {
  BOOST_TEST(exec("--no-shrink -- " + built("too_new")) != 0);
  BOOST_TEST(says(note_on("too_new")), err);
  require_both_named();
}

BOOST_AUTO_TEST_CASE(what_a_plugin_misses_is_named_though_its_program_goes_on) {
  const std::string plugin = built("libtoo_new_plugin.so");
  const std::string wheel = built("libwheel.so");
  for (const std::string& plugins : {plugin + " " + wheel, wheel + " " + plugin}) {
    BOOST_TEST(exec("-- " + built("plugin_host") + " " + plugins) == 0, err);
    BOOST_TEST(says(note_on("libtoo_new_plugin.so")), err);
    require_both_named();
  }
}

BOOST_AUTO_TEST_CASE(each_library_is_looked_for_in_the_folders_of_the_user) {
  BOOST_TEST_REQUIRE(run("mkdir own && cp $(ldd /bin/sed | awk '/=>/ { print $3 }') own") == 0, err);
  run("LD_LIBRARY_PATH=$PWD/own " + program + " exec -- sed p /proc/self/maps");
  BOOST_TEST(contains(out, "/own/libc.so"), out);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace verbcheck::tests
