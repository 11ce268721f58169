// A JSON value. It stands in for nlohmann's, whose header costs every file that includes it seconds to build.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "files/text.hpp"

namespace verbcheck::files {

class Json {
 public:
  using Member = std::pair<std::string, Json>;

  Json();  // null
  Json(bool value);
  Json(double value);  // What is not finite becomes null.
  Json(std::int64_t value);
  Json(std::uint64_t value);
  Json(int value) : Json(std::int64_t{value}) {}
  Json(unsigned value) : Json(std::uint64_t{value}) {}
  Json(std::string_view value);
  Json(const std::string& value) : Json(std::string_view(value)) {}
  Json(const char* value) : Json(std::string_view(value)) {}

  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(Json other) noexcept;
  ~Json();

  // Members keep their order.
  static Json object(std::initializer_list<Member> members = {});
  static Json list();
  template <class Range, class Convert = std::identity>
  static Json list_of(const Range& items, Convert convert = {}) {
    Json json = list();
    for (const auto& item : items) json.add(convert(item));
    return json;
  }
  Json& set(const std::string& key, Json value);
  Json& set_all(const Json& object);  // Null adds nothing.
  Json& add(Json item);

  // Indented, with a final line end. Bytes that are not UTF-8 are replaced.
  std::string dump() const;

  // Throws InputError with the place.
  static Json parse(const TextFile& file);

  // Where the value is of another type, or lacks the key, these throw an InputError without a place.
  Json at(const std::string& key) const;
  std::optional<Json> find(const std::string& key) const;
  std::vector<Json> items() const;
  std::vector<Member> members() const;
  std::string text() const;
  std::int64_t integer() const;
  double number() const;
  bool boolean() const;

 private:
  struct Value;
  std::unique_ptr<Value> value_;
};

}  // namespace verbcheck::files
