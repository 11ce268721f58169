// Numbers with units, read and written. A reader throws InputError at `place`, saying how to write the value.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "files/input_error.hpp"
#include "transport/ids.hpp"

namespace verbcheck::files {

// "-12", "0x40", "1_000", "4KiB". Hexadecimal may use all 64 bits. "010" is refused as ambiguous.
std::int64_t parse_integer(std::string_view text, const Place& place);

// "0.5", "1e-3". Always finite.
double parse_number(std::string_view text, const Place& place);

// "64", "0x40", "64 B", "4KiB", "1.5 MiB". "4KB" and "4k" are refused as ambiguous.
ByteCount parse_size(std::string_view text, const Place& place);

// "2us", "1.5 ms", with ps, ns, us, ms, s, min or h. Only 0 may lack a unit. Never negative.
Nanoseconds parse_time(std::string_view text, const Place& place);

// "100Gb/s", "100 Gbps", "12.5 GB/s", "900 MiB/s", in bits a second. Always above 0.
double parse_bandwidth(std::string_view text, const Place& place);

// For lexers: what "KiB" or "us" stands for.
std::optional<ByteCount> size_unit(std::string_view unit);
std::optional<Nanoseconds> time_unit(std::string_view unit);

// The parsers accept these outputs. Sizes are exact; the others are rounded to about four digits.
std::string format_size(ByteCount size);               // "4 KiB", "100 B"
std::string format_time(Nanoseconds time);             // "1.234 us"
std::string format_bandwidth(double bits_per_second);  // "97.12 Gb/s"

std::string format_frequency(double per_second);  // "3.6 M/s"
std::string format_count(std::uint64_t count);    // "1,234,567"

// "1 state", "2,000 states".
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace verbcheck::files
