#include "files/text.hpp"

#include <boost/test/unit_test.hpp>
#include <sys/resource.h>

#include <csignal>

#include "files/escape.hpp"
#include "files/json.hpp"
#include "files/output.hpp"
#include "files/paths.hpp"
#include "files/quantity.hpp"
#include "files/table.hpp"
#include "files/yaml.hpp"
#include "support/messages.hpp"
#include "support/scratch.hpp"
#include "transport/violation.hpp"

namespace verbcheck::files {
namespace {

using namespace std::string_literals;
using tests::error_of;
using tests::Scratch;

const Place here{"f"};

BOOST_AUTO_TEST_SUITE(text)

BOOST_AUTO_TEST_CASE(every_encoding_gives_the_same_text) {
  for (const std::string& bytes : {"a\u00e9\n"s, "\xef\xbb\xbf"s + "a\u00e9\r\n", "a\u00e9\r"s,
                                   "\xff\xfe"s + "a\0\xe9\0\r\0\n\0"s, "\0a\0\xe9\0\n"s}) {
    BOOST_TEST(decode_text("f", bytes).text == "a\u00e9\n");
  }
}

BOOST_AUTO_TEST_CASE(a_stray_byte_in_a_comment_refuses_no_file) {
  BOOST_TEST(parse_yaml(decode_text("f", "# caf\xe9 \x81\n[\u00b5s]  # \xff\n")).items()[0].text() ==
             "\u00b5s");
}

BOOST_AUTO_TEST_CASE(what_is_not_text_is_refused) {
  BOOST_TEST(error_of([] { decode_text("f", "ab\ncd\0"s); }) == "f:2:3: binary data, not text");
  BOOST_TEST(error_of([] { decode_text("f", "\xff\xfex\0y"s); }).starts_with("f: the file is cut short"));
  BOOST_TEST(error_of([] { read_text("/dev/zero"); }) ==
             "/dev/zero: the file is larger than the limit of 4 MiB");
  BOOST_TEST(error_of([] { read_text("."); }) == ".: this is a folder, not a file");
  BOOST_TEST(error_of([] { read_text("absent"); }) == "absent: cannot read: No such file or directory");
}

BOOST_AUTO_TEST_CASE(only_a_near_name_is_suggested) {
  const Names names{"send", "read", "send_depth", "signaled", "qp"};
  BOOST_TEST(nearest_spelling("raed", names).value_or("") == "read");
  BOOST_TEST(nearest_spelling("Send-Depth", names).value_or("") == "send_depth");
  BOOST_TEST(nearest_spelling("signalled", names).value_or("") == "signaled");
  BOOST_TEST(!nearest_spelling("banana", names));
}

BOOST_AUTO_TEST_CASE(escaped_text_is_inert) {
  BOOST_TEST(escape_markup("<a b=\"&'\x01\xff\u00e9") == "&lt;a b=&quot;&amp;&apos;\\x01\\xff\u00e9");
  BOOST_TEST(csv_field("a,\"b") == "\"a,\"\"b\"");
  for (const std::string formula : {"=1+1", "+1", "-1+1", "@SUM(A1)", "-"})
    BOOST_TEST(csv_field(formula) == "'" + formula);
  BOOST_TEST(csv_field(" \t=1") == "\"' \t=1\"");
  BOOST_TEST(csv_field("a;=1") == "\"a;=1\"");
  BOOST_TEST(csv_field("-1.5") == "-1.5");
  BOOST_TEST(shell_word("it's here") == "'it'\\''s here'");
  BOOST_TEST(shell_word("a/b.json") == "a/b.json");
  for (const std::string text : {"plain", "", "null", "a: b", "- x", "a, b", "\"\\\n\t#", " \u00e9 "}) {
    BOOST_TEST(parse_yaml({"f", "[" + yaml_scalar(text) + "]"}).items()[0].text() == text);
  }
}

BOOST_AUTO_TEST_CASE(tables_align_numbers_right_and_text_wraps_at_spaces) {
  BOOST_TEST(format_table({{"name", "size"}, {"\u00e9", "1"}, {"long one"}}) ==
             "name      size\n\u00e9            1\nlong one\n");
  BOOST_TEST(wrapped("one two three unbreakable", 7) == "one two\nthree\nunbreakable\n");
}

BOOST_AUTO_TEST_CASE(json_comes_back_and_its_faults_are_named) {
  const std::string text = json_text({{"b", "\u00e9\n"}, {"a", {-1, 0.5}}});
  BOOST_TEST(json_text(parse_json({"f", text})) == text);
  BOOST_TEST(json_text("\xff") == "\"\ufffd\"\n");
  BOOST_TEST(error_of([] { parse_json({"f", "[1,\n x]"}); }).starts_with("f:2:2: not valid JSON"));
  BOOST_TEST(error_of([] { parse_json({"f", "[1e999]"}); }).starts_with("f:1:7: not valid JSON"));
  BOOST_TEST(error_of([] {
               parse_json({"f", "[1,"});
             }) == "f:1:4: the JSON ends early; is the file cut short?");
  BOOST_TEST(error_of([] { parse_json({"f", ""}); }) == "f:1:1: the file is empty");
  BOOST_TEST(error_of([] { parse_json({"f", R"({"a": 1, "a": 2})"}); }) == "f:1:12: duplicate key 'a'");
}

BOOST_AUTO_TEST_CASE(json_has_limits) {
  const auto error_in = [](const std::string& text) { return error_of([&] { parse_json({"f", text}); }); };
  BOOST_TEST(error_in(R"([{"a": {"a": 1, "b": [{"b": 1}]}, "b": 2}, {"a": 1}])") == "no error");
  BOOST_TEST(error_in(R"({"x": [{"a": {"b": 1}, "a": 2}]})") == "f:1:26: duplicate key 'a'");
  BOOST_TEST(error_in(std::string(100, '[') + std::string(100, ']')) == "no error");
  BOOST_TEST(error_in(std::string(101, '[')) == "f:1:101: nested more than 100 levels deep");
  std::string wide = "{";
  for (int i = 0; i <= 10'000; ++i) wide += '"' + std::to_string(i) + R"(": 0,)";
  BOOST_TEST(error_in(wide).ends_with("an object has more than 10,000 keys"));
  std::string long_list = "{\"a\": [";
  for (int i = 0; i < 500'000; ++i) long_list += "{},0,";
  BOOST_TEST(error_in(long_list).ends_with("more than 1,000,000 values"));
}

BOOST_AUTO_TEST_CASE(a_json_value_of_the_wrong_type_is_refused_by_its_key) {
  const Json json =
      parse_json({"f", R"({"one": 1.0, "half": 0.5, "huge": 1e300, "yes": true, "list": [1]})"});
  BOOST_TEST(integer_at(json, "one") == 1);
  BOOST_TEST(error_of([&] { integer_at(json, "one", 2); }) == "'one' cannot be 1.0");
  BOOST_TEST(error_of([&] { integer_at(json, "half"); }) ==
             "expected a whole number in 'half', but found 0.5");
  BOOST_TEST(error_of([&] { integer_at(json, "huge"); }).starts_with("expected a whole number in 'huge'"));
  BOOST_TEST(error_of([&] { integer_at(json, "yes"); }) ==
             "in 'yes', the type must be number, but is boolean");
  BOOST_TEST(error_of([&] { texts_at(json, "list"); }) ==
             "in 'list', the type must be string, but is number");
  BOOST_TEST(error_of([&] { list_at(json, "one"); }) == "in 'one', the type must be array, but is number");
  BOOST_TEST(error_of([&] { object_at(json, "list"); }) == "expected an object in 'list', but found array");
  BOOST_TEST(error_of([&] { text_at(json, "name"); }) == "the key 'name' is missing");
}

BOOST_AUTO_TEST_CASE(a_folder_lists_its_visible_files_in_order) {
  const Scratch scratch;
  for (const char* name : {"b.yaml", "a/c.yml", "a/d.txt", ".git/e.yaml"}) scratch.write(name, "");
  const std::vector expected{scratch.path("a/c.yml"), scratch.path("b.yaml")};
  BOOST_TEST(files_under(scratch.folder(), {".yaml", ".yml"}) == expected);
  BOOST_TEST(path_beside("a/b/c.yaml", "../d.yaml") == "a/d.yaml");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(quantities)

BOOST_AUTO_TEST_CASE(usual_spellings_are_read) {
  BOOST_TEST(parse_size("4 KiB", here) == 4096U);
  BOOST_TEST(parse_size("1.5MiB", here) == 1572864U);
  BOOST_TEST(parse_size("0x1B", here) == 27U);
  BOOST_TEST(parse_integer("-1_000", here) == -1000);
  BOOST_TEST(parse_integer("1e6", here) == 1000000);
  BOOST_TEST(parse_integer("0xffffffffffffffff", here) == -1);
  BOOST_TEST(parse_integer("-9223372036854775808", here) == std::numeric_limits<std::int64_t>::min());
  BOOST_TEST(parse_number("-2.5e-1", here) == -0.25);
  BOOST_TEST(parse_time("2 us", here).count() == 2000);
  BOOST_TEST(parse_time("0.5\u00b5s", here).count() == 500);
  BOOST_TEST(parse_bandwidth("12.5 GB/s", here) == parse_bandwidth("100Gbps", here));
}

BOOST_AUTO_TEST_CASE(vague_or_impossible_ones_say_what_to_write) {
  const auto size = [](const char* text) { return error_of([&] { parse_size(text, here); }); };
  BOOST_TEST(size("4KB") == "f: '4KB' could count in 1000s or in 1024s; write 4KiB, or the number of bytes");
  BOOST_TEST(size("010") ==
             "f: '010' could be decimal or octal; write '10' without the leading zero, or use 0x");
  BOOST_TEST(size("-1") == "f: '-1' is negative, which a size cannot be");
  BOOST_TEST(size("0.3KiB") == "f: '0.3KiB' is not a whole number");
  BOOST_TEST(size("9000000TiB") == "f: '9000000TiB' does not fit in a signed 64-bit integer");
  BOOST_TEST(size("1.2.3") == "f: expected a size such as 64 or 4KiB, but found '1.2.3'");
  BOOST_TEST(size("1,024").starts_with("f: '1,024' has a comma"));
  BOOST_TEST(error_of([] { parse_time("30", here); }) == "f: '30' needs a unit, as in 30us, 30ms or 30s");
  BOOST_TEST(error_of([] { parse_number("1e999", here); }) == "f: '1e999' is out of range");
  BOOST_TEST(error_of([] { parse_bandwidth("0Gb/s", here); }) == "f: '0Gb/s' must be above 0");
}

BOOST_AUTO_TEST_CASE(they_are_written_with_a_fitting_unit) {
  BOOST_TEST(format_size(4096) == "4 KiB");
  BOOST_TEST(format_size(4097) == "4097 B");
  BOOST_TEST(format_time(Nanoseconds(1234.4)) == "1.234 us");
  BOOST_TEST(format_time(Nanoseconds(999.99)) == "1 us");
  BOOST_TEST(format_bandwidth(97.123e9) == "97.12 Gb/s");
  BOOST_TEST(format_frequency(3.6e6) == "3.6 M/s");
  BOOST_TEST(counted(1234567, "state") == "1,234,567 states");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(outputs, Scratch)

BOOST_AUTO_TEST_CASE(a_link_and_permissions_survive) {
  namespace fs = std::filesystem;
  fs::permissions(write("old", "1"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("old", path("link"));
  write_output(path("link"), "2");
  BOOST_TEST(read("old") == "2");
  BOOST_TEST(fs::is_symlink(path("link")));
  BOOST_CHECK(fs::status(path("old")).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}

BOOST_AUTO_TEST_CASE(an_input_is_kept_under_any_name) {
  read_text(write("in", "1"));
  std::filesystem::create_hard_link(path("in"), path("other"));
  BOOST_TEST(
      error_of([&] { write_output(path("other"), "2"); }).ends_with("choose another name for the output"));
  BOOST_TEST(read("other") == "1");
}

BOOST_AUTO_TEST_CASE(a_failed_write_leaves_the_old_file_and_no_litter) {
  write("out", "old");
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit before{};
  ::getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{1 << 20, before.rlim_max};
  ::setrlimit(RLIMIT_FSIZE, &small);
  BOOST_CHECK_THROW(write_output(path("out"), std::string(2 << 20, 'x')), EnvironmentError);
  ::setrlimit(RLIMIT_FSIZE, &before);
  BOOST_TEST(read("out") == "old");
  BOOST_TEST(file_count() == 1);
}

BOOST_AUTO_TEST_CASE(a_bad_path_is_known_beforehand) {
  BOOST_TEST(error_of([&] { reserve_output(path("no/out")); }).ends_with("there is no folder " + path("no")));
  BOOST_TEST(error_of([&] { reserve_output(folder()); }).ends_with("this is a folder"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace verbcheck::files
