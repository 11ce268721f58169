#include "verbcheck/files/json.hpp"

#include <nlohmann/json.hpp>

#include "verbcheck/files/quantity.hpp"
#include "verbcheck/files/spelling.hpp"

namespace verbcheck::files {
namespace {

using Native = nlohmann::ordered_json;

constexpr int depth_limit = 100;
constexpr std::size_t value_limit = 1'000'000;
constexpr std::size_t member_limit = 10'000;  // An ordered object takes time for each key that it holds.

void require(bool holds, const Native& value, std::string_view expected) {
  if (!holds) throw InputError("expected " + std::string(expected) + ", but found " + value.type_name());
}

// Copying and printing recurse, and a tree takes many times the room of its text, so a text is measured
// before a tree is built from it.
class Inspector : public Native::json_sax_t {
 public:
  explicit Inspector(const TextFile& file) : file_(file) {}

  bool null() override { return count(); }
  bool boolean(bool) override { return count(); }
  bool number_integer(number_integer_t) override { return count(); }
  bool number_unsigned(number_unsigned_t) override { return count(); }
  bool number_float(number_float_t, const string_t&) override { return count(); }
  bool string(string_t&) override { return count(); }
  bool binary(binary_t&) override { return count(); }
  bool start_object(std::size_t) override { return open(); }
  bool start_array(std::size_t) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& key) override {
    std::vector<std::string>& keys = open_.back();
    if (std::ranges::count(keys, key) != 0) throw InputError({file_.name}, "duplicate key " + in_quotes(key));
    if (keys.size() == member_limit) throw InputError({file_.name}, "an object has too many keys");
    keys.push_back(key);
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
  bool count() {
    if (++values_ > value_limit) throw InputError({file_.name}, "more than " + counted(value_limit, "value"));
    return true;
  }

  bool open() {
    if (open_.size() == depth_limit) throw InputError({file_.name}, "nested more than 100 levels deep");
    open_.emplace_back();
    return count();
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  const TextFile& file_;
  std::size_t values_ = 0;
  std::vector<std::vector<std::string>> open_;
};

}  // namespace

struct Json::Value {
  Native native;

  static Json wrap(Native native) {
    Json json;
    json.value_->native = std::move(native);
    return json;
  }
};

Json::Json() : value_(std::make_unique<Value>()) {}
Json::Json(bool value) : Json() { value_->native = value; }
Json::Json(double value) : Json() { value_->native = value; }
Json::Json(std::int64_t value) : Json() { value_->native = value; }
Json::Json(std::uint64_t value) : Json() { value_->native = value; }
Json::Json(std::string_view value) : Json() { value_->native = value; }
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
  value_->native[key] = std::move(value.value_->native);
  return *this;
}

Json& Json::set_all(const Json& object) {
  if (object.value_->native.is_null()) return *this;
  for (auto& [key, value] : object.members()) set(key, std::move(value));
  return *this;
}

Json& Json::add(Json item) {
  value_->native.push_back(std::move(item.value_->native));
  return *this;
}

std::string Json::dump() const {
  return value_->native.dump(2, ' ', false, Native::error_handler_t::replace) + "\n";
}

Json Json::parse(const TextFile& file) {
  Inspector inspector(file);
  Native::sax_parse(file.text, &inspector);
  return Value::wrap(Native::parse(file.text));
}

Json Json::at(const std::string& key) const {
  std::optional<Json> value = find(key);
  if (!value) throw InputError("the key " + in_quotes(key) + " is missing");
  return *std::move(value);
}

std::optional<Json> Json::find(const std::string& key) const {
  const Native& native = value_->native;
  require(native.is_object(), native, "an object");
  const auto member = native.find(key);
  return member == native.end() ? std::nullopt : std::optional(Value::wrap(*member));
}

std::vector<Json> Json::items() const {
  require(value_->native.is_array(), value_->native, "a list");
  std::vector<Json> items;
  for (const Native& item : value_->native) items.push_back(Value::wrap(item));
  return items;
}

std::vector<Json::Member> Json::members() const {
  require(value_->native.is_object(), value_->native, "an object");
  std::vector<Member> members;
  for (const auto& [key, value] : value_->native.get_ref<const Native::object_t&>()) {
    members.emplace_back(key, Value::wrap(value));
  }
  return members;
}

std::string Json::text() const {
  require(value_->native.is_string(), value_->native, "text");
  return value_->native.get<std::string>();
}

std::int64_t Json::integer() const {
  require(value_->native.is_number_integer(), value_->native, "a whole number");
  return value_->native.get<std::int64_t>();
}

double Json::number() const {
  require(value_->native.is_number(), value_->native, "a number");
  return value_->native.get<double>();
}

bool Json::boolean() const {
  require(value_->native.is_boolean(), value_->native, "true or false");
  return value_->native.get<bool>();
}

}  // namespace verbcheck::files
