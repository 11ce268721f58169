#include "files/text.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <fcntl.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "files/ascii.hpp"
#include "files/descriptor.hpp"
#include "files/inputs.hpp"
#include "files/quantity.hpp"
#include "files/streams.hpp"
#include "files/utf8.hpp"

namespace verbcheck::files {
namespace {

using namespace std::string_view_literals;

[[noreturn]] void cannot_read(const std::string& name) {
  throw InputError({name}, std::string("cannot read: ") + std::strerror(errno));
}

std::string read_bytes(int descriptor, const std::string& name, ByteCount size_limit) {
  struct stat status {};
  if (::fstat(descriptor, &status) != 0) cannot_read(name);
  if (S_ISDIR(status.st_mode)) throw InputError({name}, "this is a folder, not a file");
  remember_input(status, name);

  std::array<char, 65536> chunk;
  std::string bytes;
  bytes.reserve(S_ISREG(status.st_mode) ? std::min<ByteCount>(status.st_size, size_limit + chunk.size()) : 0);
  while (bytes.size() <= size_limit) {
    if (!S_ISREG(status.st_mode)) await_input(descriptor, name);
    const ssize_t count = ::read(descriptor, chunk.data(), chunk.size());
    if (count < 0 && errno == EAGAIN) continue;
    if (count == 0) return bytes;
    if (count < 0) cannot_read(name);
    bytes.append(chunk.data(), static_cast<std::size_t>(count));
  }
  throw InputError({name}, "the file is larger than the limit of " + format_size(size_limit));
}

// The first bytes by which YAML 1.2 (section 5.2) declares a wide encoding. '?' is any byte but 0.
constexpr std::pair<std::string_view, const char*> wide_starts[] = {
    {"\0\0\xfe\xff"sv, "UTF-32BE"}, {"\xff\xfe\0\0"sv, "UTF-32LE"}, {"\xfe\xff", "UTF-16BE"},
    {"\xff\xfe", "UTF-16LE"},       {"\0?\0?"sv, "UTF-16BE"},       {"?\0?\0"sv, "UTF-16LE"}};

void convert_to_utf8(TextFile& file, const char* encoding) {
  std::string wide = std::exchange(file.text, std::string(2 * file.text.size(), '\0'));
  char* in = wide.data();
  char* out = file.text.data();
  std::size_t in_left = wide.size();
  std::size_t out_left = file.text.size();
  iconv_t handle = ::iconv_open("UTF-8", encoding);
  if (handle == reinterpret_cast<iconv_t>(-1)) cannot_read(file.name);
  ::iconv(handle, &in, &in_left, &out, &out_left);
  ::iconv_close(handle);
  file.text.resize(file.text.size() - out_left);
  if (in_left > 0)
    throw InputError({file.name}, std::string("the file is cut short, or is not valid ") + encoding);
}

// Captured terminal output has escapes, bells, backspaces and form feeds; other control bytes mean binary
// data.
bool is_binary(char c) { return is_control(c) && "\x1b\a\b\f\v"sv.find(c) == std::string_view::npos; }

TextFile decoded(std::string name, std::string bytes) {
  TextFile file{std::move(name), std::move(bytes)};
  std::string& text = file.text;
  const auto wide = std::ranges::find_if(wide_starts, [&](const auto& start) {
    const auto fits = [](char wanted, char byte) { return wanted == '?' ? byte != 0 : wanted == byte; };
    return std::ranges::equal(start.first, text.substr(0, start.first.size()), fits);
  });
  if (wide != std::end(wide_starts)) convert_to_utf8(file, wide->second);
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  if (text.ends_with('\x1a')) text.pop_back();  // The end-of-file mark of DOS.
  boost::algorithm::replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  if (const auto binary = std::ranges::find_if(text, is_binary); binary != text.end())
    throw InputError(place_in(file, binary - text.begin()), "binary data, not text");
  return file;
}

}  // namespace

TextFile read_text(const std::string& path, ByteCount size_limit) {
  if (path.empty()) throw InputError("the name of a file is empty");
  if (path == "-") return decoded("<stdin>", read_bytes(STDIN_FILENO, "<stdin>", size_limit));
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) cannot_read(path);
  return decoded(path, read_bytes(file.get(), path, size_limit));
}

TextFile decode_text(std::string name, std::string_view bytes) {
  return decoded(std::move(name), std::string(bytes));
}

Place place_in(const TextFile& file, std::size_t offset) {
  const std::string_view before = std::string_view(file.text).substr(0, offset);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  return {file.name, static_cast<int>(std::count(before.begin(), before.end(), '\n') + 1),
          static_cast<int>(text_width(line) + 1)};
}

std::size_t text_width(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::count_if(text.begin(), text.end(), continues_character));
}

std::string wrapped(std::string_view text, std::size_t width) {
  std::string lines;
  for (text = trimmed(text); !text.empty();) {
    std::size_t end = text.size() <= width ? text.size() : text.rfind(' ', width);
    end = std::min({end == std::string_view::npos ? text.find(' ') : end, text.find('\n'), text.size()});
    lines.append(text.substr(0, end)).append("\n");
    text.remove_prefix(std::min(text.size(), end + 1));
  }
  return lines;
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> comma_separated(std::string_view list) {
  std::vector<std::string_view> items;
  boost::algorithm::split(items, list, [](char c) { return c == ','; });
  std::ranges::transform(items, items.begin(), trimmed);
  return items;
}

}  // namespace verbcheck::files
