#include "files/json.hpp"

#include <nlohmann/json.hpp>

#include <cmath>
#include <deque>
#include <istream>
#include <unordered_map>

#include "files/quantity.hpp"
#include "files/spelling.hpp"

namespace verbcheck::files {
namespace {

using Native = nlohmann::ordered_json;

constexpr std::size_t depth_limit = 100;  // Copying and printing recurse.
constexpr std::size_t value_limit = 1'000'000;
constexpr std::size_t member_limit = 10'000;  // Finding a key takes time for each that the object holds.

// nlohmann's own builder has no limits, lets a later key replace an earlier one, and takes quadratic time for
// an ordered object. Its events have no places, so this is also the stream that it reads from.
class JsonBuilder : public Native::json_sax_t, std::streambuf {
 public:
  explicit JsonBuilder(const TextFile& file) : file_(file) {
    char* begin = const_cast<char*>(file.text.data());
    setg(begin, begin, begin + file.text.size());
  }

  Native build() {
    std::istream input(this);
    Native::sax_parse(input, this);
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
    Native::object_t object;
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

  bool parse_error(std::size_t position, const std::string&, const Native::exception& error) override {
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
    Native::array_t values;
    std::unordered_map<std::string, std::size_t> keys;  // Of an object: where each has its value.
  };

  // At the last character that was read.
  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(place_in(file_, gptr() - eback() - 1), cause);
  }

  bool add(Native value) {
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
  Native root_;
};

}  // namespace

// A part of a tree shares the tree, so that reading copies nothing. It is copied before it is changed.
struct Json::Value {
  std::shared_ptr<Native> shared;
  const std::string* key = nullptr;  // In the shared tree: under which it was found, for messages.

  static Json wrap(Native native) { return with({std::make_shared<Native>(std::move(native))}); }

  Json part(const Native& inner, const std::string* name) const {
    return with({{shared, const_cast<Native*>(&inner)}, name});
  }

  void require(bool holds, const std::string& expected) const {
    if (holds) return;
    const std::string found = read().is_number() ? read().dump() : read().type_name();
    throw InputError("expected " + expected + (key == nullptr ? "" : " in " + in_quotes(*key)) +
                     ", but found " + found);
  }

  static Json with(Value value) {
    Json json;
    *json.value_ = std::move(value);
    return json;
  }

  const Native& read() const {
    static const Native null;
    return shared ? *shared : null;
  }

  Native& change() {
    key = nullptr;
    if (shared.use_count() != 1) shared = std::make_shared<Native>(read());
    return *shared;
  }
};

Json::Json() : value_(std::make_unique<Value>()) {}
Json::Json(bool value) : Json() { value_->change() = value; }
Json::Json(double value) : Json() { value_->change() = value; }
Json::Json(std::int64_t value) : Json() { value_->change() = value; }
Json::Json(std::uint64_t value) : Json() { value_->change() = value; }
Json::Json(std::string_view value) : Json() { value_->change() = value; }
Json::Json(const Json& other) : value_(std::make_unique<Value>(*other.value_)) {}
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;

Json& Json::operator=(Json other) noexcept {
  std::swap(value_, other.value_);
  return *this;
}

Json Json::object(std::initializer_list<Member> members) {
  Json json = Value::wrap(Native::object());
  for (const auto& [key, value] : members) json.set(key, value);
  return json;
}

Json Json::list() { return Value::wrap(Native::array()); }

Json& Json::set(const std::string& key, Json value) {
  value_->change()[key] = std::move(value.value_->change());
  return *this;
}

Json& Json::set_all(const Json& object) {
  if (object.value_->read().is_null()) return *this;
  for (auto& [key, value] : object.members()) set(key, std::move(value));
  return *this;
}

Json& Json::add(Json item) {
  value_->change().push_back(std::move(item.value_->change()));
  return *this;
}

std::string Json::dump() const {
  return value_->read().dump(2, ' ', false, Native::error_handler_t::replace) + "\n";
}

Json Json::parse(const TextFile& file) { return Value::wrap(JsonBuilder(file).build()); }

Json Json::at(const std::string& key) const {
  std::optional<Json> value = find(key);
  if (!value) throw InputError("the key " + in_quotes(key) + " is missing");
  return *std::move(value);
}

std::optional<Json> Json::find(const std::string& key) const {
  const Native& native = value_->read();
  value_->require(native.is_object(), "an object");
  const auto member = native.find(key);
  return member == native.end() ? std::nullopt : std::optional(value_->part(*member, &member.key()));
}

std::vector<Json> Json::items() const {
  value_->require(value_->read().is_array(), "a list");
  std::vector<Json> items;
  items.reserve(value_->read().size());
  for (const Native& item : value_->read()) items.push_back(value_->part(item, value_->key));
  return items;
}

std::vector<Json::Member> Json::members() const {
  value_->require(value_->read().is_object(), "an object");
  std::vector<Member> members;
  for (const auto& [key, value] : value_->read().get_ref<const Native::object_t&>()) {
    members.emplace_back(key, value_->part(value, &key));
  }
  return members;
}

std::string Json::text() const {
  value_->require(value_->read().is_string(), "text");
  return value_->read().get<std::string>();
}

std::int64_t Json::integer() const {
  const Native& native = value_->read();
  // Tools that know one kind of number write 1.0 for 1.
  const bool is_exact =
      native.is_number_float() && number() == std::floor(number()) && std::abs(number()) <= 0x1p53;
  value_->require(native.is_number_integer() || is_exact, "a whole number");
  return native.get<std::int64_t>();
}

double Json::number() const {
  value_->require(value_->read().is_number(), "a number");
  return value_->read().get<double>();
}

bool Json::boolean() const {
  value_->require(value_->read().is_boolean(), "true or false");
  return value_->read().get<bool>();
}

}  // namespace verbcheck::files
