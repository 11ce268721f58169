// JSON is nlohmann-json's type. Its header takes seconds to compile, so include this one only where it is
// needed.
#pragma once

#define JSON_USE_IMPLICIT_CONVERSIONS 0
#include <nlohmann/json.hpp>

#include <limits>

#include "files/spelling.hpp"
#include "files/text.hpp"

namespace verbcheck::files {

using Json = nlohmann::ordered_json;

template <class Range, class Convert>
Json list_of(const Range& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

// Indented, with a final line end. Unlike Json::dump, it replaces bytes that are not UTF-8 and does not
// throw.
std::string json_text(const Json& json);

// Throws InputError with the line and column. It also refuses duplicate keys, and very large or deep values.
Json parse_json(const TextFile& file);

// Read a user's file with these and not with Json::at. If the key is missing or has the wrong type, they
// throw an InputError that names the key. The caller adds the name of the file.
const Json& member_at(const Json& json, const std::string& key);
const Json& object_at(const Json& json, const std::string& key);
std::int64_t integer_at(const Json& json, const std::string& key,
                        std::int64_t least = std::numeric_limits<std::int64_t>::min(),
                        std::int64_t most = std::numeric_limits<std::int64_t>::max());

template <class Value>
Value value_at(const Json& json, const std::string& key) {
  static_assert(std::is_same_v<Value, bool> || !std::is_integral_v<Value>, "this would cut off a fraction");
  try {
    return member_at(json, key).get<Value>();
  } catch (const Json::type_error& error) {
    const std::string cause = error.what();
    throw InputError("in " + in_quotes(key) + ", the" + cause.substr(cause.find("] ") + 1));
  }
}
inline constexpr auto text_at = value_at<std::string>;
inline constexpr auto texts_at = value_at<std::vector<std::string>>;
inline constexpr auto list_at = value_at<Json::array_t>;

}  // namespace verbcheck::files
