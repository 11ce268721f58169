#include "files/json.hpp"

#include <cmath>
#include <deque>
#include <istream>
#include <unordered_map>

#include "files/quantity.hpp"

namespace verbcheck::files {
namespace {

constexpr std::size_t depth_limit = 100;  // Copying and printing recurse.
constexpr std::size_t value_limit = 1'000'000;
constexpr std::size_t member_limit = 10'000;  // Looking up a key is a linear search.

// The library's own builder has no limits, lets a later key replace an earlier one, and takes quadratic time
// for an ordered object. Its events carry no position, so this class is also the stream that the library
// reads from.
class JsonBuilder : public Json::json_sax_t, std::streambuf {
 public:
  explicit JsonBuilder(const TextFile& file) : file_(file) {
    char* begin = const_cast<char*>(file.text.data());
    setg(begin, begin, begin + file.text.size());
  }

  Json build() {
    std::istream input(this);
    Json::sax_parse(input, this);
    return std::move(root_);
  }

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t&) override { return add(value); }
  bool string(string_t& value) override { return add(value); }
  bool binary(binary_t&) override { return false; }
  bool start_object(std::size_t) override { return open(); }
  bool start_array(std::size_t) override { return open(); }
  bool end_array() override { return add(close().values); }

  bool end_object() override {
    Open closed = close();
    std::vector<const std::string*> keys(closed.values.size());
    for (const auto& [key, index] : closed.keys) keys[index] = &key;
    Json::object_t object;
    object.reserve(keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) object.emplace_back(*keys[i], std::move(closed.values[i]));
    return add(std::move(object));
  }

  bool key(string_t& key) override {
    Open& object = open_.back();
    if (object.keys.size() == member_limit) fail("an object has more than " + counted(member_limit, "key"));
    if (!object.keys.try_emplace(key, object.values.size()).second) fail("duplicate key " + in_quotes(key));
    return true;
  }

  bool parse_error(std::size_t position, const std::string&, const Json::exception& error) override {
    const Place place = place_in(file_, position - 1);
    if (trimmed(file_.text).empty()) throw InputError(place, "the file is empty");
    if (position > file_.text.size()) throw InputError(place, "the JSON ends early; is the file cut short?");
    std::string_view cause = error.what();
    const std::size_t dash = cause.find(" - ");
    cause.remove_prefix(dash != std::string_view::npos ? dash + 3 : cause.find("] ") + 2);
    throw InputError(place, "not valid JSON: " + std::string(cause.substr(0, cause.find("; last read"))));
  }

 private:
  struct Open {
    Json::array_t values;
    std::unordered_map<std::string, std::size_t> keys;  // For an object: each key's index in `values`.
  };

  // Reports the error at the last character that was read.
  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(place_in(file_, gptr() - eback() - 1), cause);
  }

  bool add(Json value) {
    if (++value_count_ > value_limit) fail("more than " + counted(value_limit, "value"));
    (open_.empty() ? root_ : open_.back().values.emplace_back()) = std::move(value);
    return true;
  }

  bool open() {
    if (open_.size() == depth_limit) fail("nested more than " + counted(depth_limit, "level") + " deep");
    open_.emplace_back();
    return true;
  }

  Open close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    return closed;
  }

  const TextFile& file_;
  std::size_t value_count_ = 0;
  std::deque<Open> open_;
  Json root_;
};

}  // namespace

std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json parse_json(const TextFile& file) { return JsonBuilder(file).build(); }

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
