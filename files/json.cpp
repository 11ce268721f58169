#include "files/json.hpp"

#include <cmath>
#include <sstream>
#include <unordered_set>

#include "files/quantity.hpp"

namespace verbcheck::files {
namespace {

constexpr std::size_t depth_limit = 100;  // Copying and printing recurse.
constexpr std::size_t value_limit = 1'000'000;
constexpr std::size_t member_limit = 10'000;  // Looking up a key is a linear search.

// For keys that are known to differ. The library's search for each would take 30 s in a file at the limits.
template <class Key, class Value, class... Rest>
struct UncheckedMap : nlohmann::ordered_map<Key, Value, Rest...> {
  Value& operator[](const Key& key) { return this->emplace_back(key, nullptr).second; }
};

// The library has no limits, and lets a later key replace an earlier one. So this pass checks the text first.
// It keeps no value, since with a callback the library takes quadratic time to build a list.
void check_json(const TextFile& file) {
  std::istringstream input(file.text);
  const auto fail = [&](const std::string& cause) {  // At the last character that was read.
    const std::streamoff read = input.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
    throw InputError(place_in(file, read - 1), cause);
  };
  using Event = Json::parse_event_t;
  std::size_t value_count = 0;
  std::vector<std::unordered_set<std::string>> keys(depth_limit);  // Of the open objects, by depth.
  const auto check = [&](std::size_t depth, Event event, const Json& found) {
    const bool opens = event == Event::object_start || event == Event::array_start;
    if (opens && depth == depth_limit) fail("nested more than " + counted(depth_limit, "level") + " deep");
    if ((opens || event == Event::value) && ++value_count > value_limit)
      fail("more than " + counted(value_limit, "value"));
    if (event == Event::object_start) keys[depth] = std::unordered_set<std::string>();
    if (event != Event::key) return opens;
    const auto name = found.get<std::string>();
    if (!keys[depth - 1].insert(name).second) fail("duplicate key " + in_quotes(name));
    if (keys[depth - 1].size() > member_limit)
      fail("an object has more than " + counted(member_limit, "key"));
    return false;
  };
  try {
    std::ignore = Json::parse(input, check);
  } catch (const Json::parse_error& error) {
    const Place place = place_in(file, error.byte - 1);
    if (trimmed(file.text).empty()) throw InputError(place, "the file is empty");
    if (error.byte > file.text.size()) throw InputError(place, "the JSON ends early; is the file cut short?");
    std::string cause = error.what();
    cause.erase(0, cause.find(" - ") + 3);
    throw InputError(place, "not valid JSON: " + cause.substr(0, cause.find("; last read")));
  } catch (const Json::out_of_range&) {
    fail("not valid JSON: the number is too large");
  }
}

}  // namespace

std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json parse_json(const TextFile& file) {
  check_json(file);
  return nlohmann::basic_json<UncheckedMap>::parse(file.text);
}

const Json& member_at(const Json& json, const std::string& key) {
  if (!json.contains(key)) throw InputError("the key " + in_quotes(key) + " is missing");
  return json.at(key);
}

const Json& object_at(const Json& json, const std::string& key) {
  const Json& value = member_at(json, key);
  if (!value.is_object())
    throw InputError("expected an object in " + in_quotes(key) + ", but found " + value.type_name());
  return value;
}

std::int64_t integer_at(const Json& json, const std::string& key, std::int64_t least, std::int64_t most) {
  const Json& value = member_at(json, key);
  // Tools that know only one kind of number write 1.0 for 1.
  const double number = value_at<double>(json, key);
  if (value.is_number_float() && (number != std::floor(number) || std::abs(number) > 0x1p53))
    throw InputError("expected a whole number in " + in_quotes(key) + ", but found " + value.dump());
  const auto integer = value.get<std::int64_t>();
  if (integer < least || integer > most) throw InputError(in_quotes(key) + " cannot be " + value.dump());
  return integer;
}

}  // namespace verbcheck::files
