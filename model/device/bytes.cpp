#include "model/device/bytes.hpp"

namespace verbcheck::model {
namespace {

constexpr std::uint64_t low_bytes(ByteCount count) {
  return count >= word_size ? ~std::uint64_t{0} : (std::uint64_t{1} << (8 * count)) - 1;
}

// The bits of a word that lie in `span`, which must overlap it.
constexpr std::uint64_t bits_in(Span span, std::uint64_t word_index) {
  const ByteCount start = word_index * word_size;
  return low_bytes(span.end - start) & ~low_bytes(span.begin > start ? span.begin - start : 0);
}

}  // namespace

std::size_t Bytes::runs_up_to(std::uint64_t word_index) const {
  const auto begins_after = [](std::uint64_t index, const Run& run) { return index < run.first_word; };
  return static_cast<std::size_t>(std::upper_bound(runs_.begin(), runs_.end(), word_index, begins_after) -
                                  runs_.begin());
}

void Bytes::paint(Span span, std::uint64_t word) {
  if (span.empty() || (runs_.empty() && word == 0)) return;
  const std::uint64_t first = span.begin / word_size;
  const std::uint64_t last = (span.end - 1) / word_size;
  const std::size_t kept_before = first == 0 ? 0 : runs_up_to(first - 1);
  const std::size_t kept_from = runs_up_to(last + 1);

  Run fresh[4];
  std::size_t count = 0;
  std::uint64_t current = word_before(kept_before);
  const auto start_run = [&](std::uint64_t index, std::uint64_t value) {
    if (value != current) fresh[count++] = {index, value};
    current = value;
  };
  const auto blended = [&](std::uint64_t index) {
    const std::uint64_t bits = bits_in(span, index);
    return ~bits == 0 ? word : (word & bits) | (word_at(index) & ~bits);
  };
  start_run(first, blended(first));
  if (last > first + 1) start_run(first + 1, word);
  if (last > first) start_run(last, blended(last));
  start_run(last + 1, word_before(kept_from));
  runs_.replace(kept_before, kept_from, fresh, count);
}

[[gnu::noinline]] void Bytes::copy_runs(const Bytes& source, Span from, ByteCount to) {
  const ByteCount shift = to - from.begin;
  source.for_each_run(from, [&](Span piece, std::uint64_t word) {
    paint({piece.begin + shift, piece.end + shift}, aligned_word(word, shift));
  });
}

std::uint64_t Bytes::load(ByteCount offset, ByteCount size) const {
  const ByteCount skipped = offset % word_size;
  std::uint64_t value = word_at(offset / word_size) >> (8 * skipped);
  if (skipped + size > word_size) value |= word_at(offset / word_size + 1) << (8 * (word_size - skipped));
  return value & low_bytes(size);
}

std::optional<ByteCount> Bytes::first_unlike(Span span, std::uint64_t word) const {
  std::optional<ByteCount> found;
  for_each_run(span, [&](Span piece, std::uint64_t own) {
    if (found || own == word) return;
    for (ByteCount offset = piece.begin; offset < piece.end && !found; ++offset) {
      if (((own ^ word) >> (8 * (offset % word_size)) & 0xff) != 0) found = offset;
    }
  });
  return found;
}

void Bytes::describe(Fingerprint& print) const {
  print.add(runs_.size());
  for (const Run& run : runs_) print.add(run.first_word, run.word);
}

}  // namespace verbcheck::model
