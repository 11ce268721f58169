// Messages as bytes. A frame is "vbck", the size of the rest in 32 bits, and the envelope as JSON.
// The library reads its binary formats recursively, which a stranger's deeply nested frame could abuse.
#pragma once

#include <string>
#include <string_view>

#include "real/ranks/messages.hpp"

namespace verbcheck::real {

inline constexpr std::size_t stranger_frame_limit = 4096;
inline constexpr std::size_t frame_limit = std::size_t{1} << 30;

struct Parsed {
  enum State : std::uint8_t { incomplete, junk, complete };

  State state = incomplete;
  std::size_t size = 0;  // Of the complete frame.
  Envelope envelope;
};

// Reads the frame at the start of `bytes`, which may be anything. It never throws, and allocates in
// proportion to the bytes that it is given.
Parsed parse_frame(std::string_view bytes, std::size_t limit);

std::string encode_frame(const Envelope& envelope);

}  // namespace verbcheck::real
