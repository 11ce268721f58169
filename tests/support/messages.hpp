// For tests of what an error says.
#pragma once

#include <boost/test/tools/assertion_result.hpp>

#include <string>
#include <string_view>

namespace verbcheck::files {
class InputError;
}

namespace verbcheck::tests {

template <class Error = files::InputError, class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

// A failure shows the whole text.
inline boost::test_tools::assertion_result contains(const std::string& text, std::string_view part) {
  boost::test_tools::assertion_result result = text.find(part) != std::string::npos;
  result.message() << "'" << std::string(part) << "' in:\n" << text;
  return result;
}

inline std::string repeated(const std::string& text, std::size_t count) {
  std::string all;
  for (std::size_t i = 0; i < count; ++i) all += text;
  return all;
}

}  // namespace verbcheck::tests
