#include "model/device/bytes.hpp"

#include <boost/test/unit_test.hpp>

#include <cstring>
#include <random>

#include "model/device/ring.hpp"
#include "model/device/span_set.hpp"

namespace verbcheck::model {
namespace {

constexpr ByteCount arena_size = 96;

Span random_span(std::mt19937_64& random) {
  const ByteCount begin = random() % arena_size;
  return {begin, begin + random() % (arena_size - begin + 1)};
}

template <class T>
StateHash hash_of(const T& value) {
  Fingerprint print;
  value.describe(print);
  return print.hash();
}

}  // namespace

BOOST_AUTO_TEST_CASE(sparse_bytes_act_as_an_array) {
  std::mt19937_64 random(1);
  Bytes sparse;
  std::vector<std::uint8_t> plain(2 * arena_size);
  for (int round = 0; round < 2000; ++round) {
    const Span span = random_span(random);
    if (round % 3 == 0) {
      const ByteCount to = random() % arena_size;
      const std::vector<std::uint8_t> before = plain;
      sparse.copy(Bytes(sparse), span, to);
      for (ByteCount i = 0; i < span.size(); ++i) plain[to + i] = before[span.begin + i];
    } else {
      const std::uint64_t word = round % 2 == 0 ? random() : repeated(random() % 3);
      sparse.paint(span, word);
      for (ByteCount i = span.begin; i < span.end; ++i)
        plain[i] = static_cast<std::uint8_t>(word >> (8 * (i % 8)));
    }

    Bytes byte_by_byte;
    for (ByteCount i = 0; i < plain.size(); ++i) byte_by_byte.paint({i, i + 1}, repeated(plain[i]));
    BOOST_REQUIRE(hash_of(sparse) == hash_of(byte_by_byte));
    std::uint64_t value = 0;
    std::memcpy(&value, &plain[span.begin], sizeof value);
    BOOST_REQUIRE_EQUAL(sparse.load(span.begin, 8), value);
    ByteCount unlike = span.begin;
    while (unlike < span.end && plain[unlike] == 1) ++unlike;
    BOOST_REQUIRE_EQUAL(sparse.first_unlike(span, repeated(1)).value_or(span.end), unlike);
  }
}

BOOST_AUTO_TEST_CASE(a_terabyte_of_one_value_is_one_run) {
  Bytes bytes;
  bytes.paint({0, ByteCount{1} << 40}, repeated(7));
  int runs = 0;
  bytes.for_each_run({0, ByteCount{1} << 40}, [&](Span, std::uint64_t) { ++runs; });
  BOOST_CHECK_EQUAL(runs, 1);
}

BOOST_AUTO_TEST_CASE(a_span_set_acts_as_a_set_of_offsets) {
  std::mt19937_64 random(2);
  SpanSet spans;
  std::vector<bool> plain(arena_size);
  for (int round = 0; round < 2000; ++round) {
    const Span span = random_span(random);
    round % 2 == 0 ? spans.add(span) : spans.remove(span);
    for (ByteCount i = span.begin; i < span.end; ++i) plain[i] = round % 2 == 0;
    SpanSet one_by_one;
    for (ByteCount i = 0; i < arena_size; ++i) one_by_one.add({i, plain[i] ? i + 1 : i});
    BOOST_REQUIRE(hash_of(spans) == hash_of(one_by_one));
  }
}

BOOST_AUTO_TEST_CASE(a_ring_keeps_its_numbers_as_it_grows_and_is_copied) {
  Ring<std::uint64_t> ring;
  Ring<std::uint64_t> copy;
  for (std::uint64_t number = 0; number < 100; ++number) {
    ring.push_back() = 10 * number;
    if (number % 3 == 0) ring.pop_front();
    copy = ring;
  }
  BOOST_CHECK_EQUAL(copy.first_number(), 34U);
  for (std::uint64_t number = 34; number < 100; ++number) BOOST_CHECK_EQUAL(copy[number], 10 * number);
}

}  // namespace verbcheck::model
