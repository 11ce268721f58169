#pragma once

#include <bit>
#include <optional>

#include "model/device/event.hpp"
#include "model/device/fingerprint.hpp"
#include "transport/inline_list.hpp"

namespace verbcheck::model {

// The aligned word that, over and over, has the bytes of `pattern` from `offset` on.
constexpr std::uint64_t aligned_word(std::uint64_t pattern, ByteCount offset) {
  return std::rotl(pattern, static_cast<int>(8 * (offset % word_size)));
}

// Endless bytes, zero at first, kept as runs of equal words: a gigabyte of one value costs what a word does.
// Equal contents have equal runs.
class Bytes {
 public:
  // Each byte of `span` takes the byte of `word` that its offset selects.
  void paint(Span span, std::uint64_t word);
  void copy(const Bytes& source, Span from, ByteCount to) {
    if (!runs_.empty() || !source.runs_.empty()) copy_runs(source, from, to);
  }
  void clear() { runs_.clear(); }

  std::uint64_t load(ByteCount offset, ByteCount size) const;
  std::optional<ByteCount> first_unlike(Span span, std::uint64_t word) const;

  // Calls `visit(piece, word)` for the pieces of `span` in which one word repeats, upwards.
  template <class Visit>
  void for_each_run(Span span, Visit visit) const {
    std::size_t next = runs_up_to(span.begin / word_size);
    while (!span.empty()) {
      const ByteCount end =
          next < runs_.size() ? std::min(span.end, runs_[next].first_word * word_size) : span.end;
      visit(Span{span.begin, end}, word_before(next));
      span.begin = end;
      ++next;
    }
  }

  void describe(Fingerprint& print) const;

 private:
  // It lasts until the next one begins.
  struct Run {
    std::uint64_t first_word;
    std::uint64_t word;
  };

  void copy_runs(const Bytes& source, Span from, ByteCount to);
  std::size_t runs_up_to(std::uint64_t word_index) const;
  std::uint64_t word_before(std::size_t run) const { return run == 0 ? 0 : runs_[run - 1].word; }
  std::uint64_t word_at(std::uint64_t word_index) const { return word_before(runs_up_to(word_index)); }

  InlineList<Run, 2> runs_;
};

}  // namespace verbcheck::model
