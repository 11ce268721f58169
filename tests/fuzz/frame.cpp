// What a rank receives from the network. What it reads of a frame must survive being written and read again.
#include "fuzz/target.hpp"
#include "real/ranks/wire.hpp"

namespace verbcheck::fuzz {
namespace {

using real::Parsed;

constexpr std::size_t header_size = 8;

bool run_frame(std::string_view bytes) {
  const Parsed parsed = real::parse_frame(bytes, real::frame_limit);
  if (parsed.state != Parsed::complete) return false;
  const std::string_view frame = bytes.substr(0, parsed.size);
  const std::string written = real::encode_frame(parsed.envelope);
  require(real::encode_frame(real::parse_frame(written, real::frame_limit).envelope) == written,
          "a frame is read as it was written");
  require(real::parse_frame(frame.substr(0, frame.size() - 1), real::frame_limit).state == Parsed::incomplete,
          "the rest of a frame is waited for");
  require(real::parse_frame(frame, frame.size() - header_size - 1).state == Parsed::junk,
          "a frame above the limit is junk");
  return true;
}

template <std::size_t... Kind>
std::vector<real::Message> one_of_each(std::index_sequence<Kind...>) {
  return {real::Message(std::in_place_index<Kind>)...};
}

Inputs frame_seeds() {
  auto messages = one_of_each(std::make_index_sequence<std::variant_size_v<real::Message>>());
  const real::Finding finding{.message = "a finding"};
  const Remark remark{.message = "a remark"};
  messages.emplace_back(real::msg::Region{.local_keys = {1, 2}, .remote_keys = {3, 4}});
  messages.emplace_back(real::msg::Verdict{.finding = finding, .cut_off = "a reason"});
  messages.emplace_back(real::msg::Report{.threads = {{.values = {1, -1}, .tallies = {MeasureTally{}}}},
                                          .findings = {finding},
                                          .in_flight = {remark},
                                          .warnings = {remark}});
  Inputs seeds;
  for (real::Message& message : messages) seeds.push_back(real::encode_frame({1, 0, std::move(message)}));
  return seeds;
}

}  // namespace

const Target frame_target{"frame", run_frame, frame_seeds};

}  // namespace verbcheck::fuzz
