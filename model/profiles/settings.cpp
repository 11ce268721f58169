#include "model/profiles/settings.hpp"

#include <fmt/core.h>

#include <cmath>

#include "files/quantity.hpp"

namespace verbcheck::model {
namespace {

using files::YamlNode;

constexpr std::string_view no_limit = "unlimited";
constexpr std::string_view gigabits = " Gb/s";

std::string truth_text(bool truth) { return truth ? "true" : "false"; }

bool says_no_limit(const YamlNode& node, std::string_view otherwise) {
  const std::string& text = node.text();
  if (text == no_limit) return true;
  if (text.find_first_of("0123456789") == std::string::npos) {
    node.fail_expecting(fmt::format("{} or '{}'", otherwise, no_limit));
  }
  return false;
}

template <class Enum>
std::vector<Setting> members_of(EnumSet<Enum> DeviceTraits::*set) {
  std::vector<Setting> settings;
  for (const Enum member : all_of<Enum>()) {
    settings.push_back(
        {name_of(member),
         [=](const Profile& profile) { return truth_text((profile.device.*set).has(member)); },
         [=](const YamlNode& node, Profile& profile) { (profile.device.*set).set(member, node.boolean()); }});
  }
  return settings;
}

std::vector<Setting> device_features() {
  std::vector<Setting> settings = members_of(&DeviceTraits::features);
  // The rest belong to the host or the search.
  settings.resize(index_of(Feature::write_combining));
  return settings;
}

Setting limit(std::string_view key, std::uint32_t Limits::*member, std::int64_t least = 1) {
  return {key,
          [=](const Profile& profile) {
            const std::uint32_t value = profile.device.limits.*member;
            return value == unlimited ? std::string(no_limit) : std::to_string(value);
          },
          [=](const YamlNode& node, Profile& profile) {
            profile.device.limits.*member =
                says_no_limit(node, "a whole number") ? unlimited : node.integer(least, unlimited);
          }};
}

Setting limit(std::string_view key, ByteCount Limits::*member) {
  return {key, [=](const Profile& profile) { return files::format_size(profile.device.limits.*member); },
          [=](const YamlNode& node, Profile& profile) {
            if (node.size() == 0) node.fail(fmt::format("{} must be above 0", key));
            profile.device.limits.*member = node.size();
          }};
}

Setting habit(std::string_view key, bool Habits::*member) {
  return {key, [=](const Profile& profile) { return truth_text(profile.device.habits.*member); },
          [=](const YamlNode& node, Profile& profile) { profile.device.habits.*member = node.boolean(); }};
}

Setting habit(std::string_view key, Status Habits::*member) {
  return {key, [=](const Profile& profile) { return std::string(name_of(profile.device.habits.*member)); },
          [=](const YamlNode& node, Profile& profile) {
            const auto status = node.member<Status>("status");
            if (status == Status::success) node.fail(fmt::format("{} must be the status of an error", key));
            profile.device.habits.*member = status;
          }};
}

// The usual spelling rounds, so it serves only where it loses nothing.
std::string time_text(double nanoseconds) {
  const std::string rounded = files::format_time(Nanoseconds(nanoseconds));
  return files::parse_time(rounded, {}).count() == nanoseconds ? rounded : fmt::format("{} ns", nanoseconds);
}

std::string cost_text(CostUnit unit, double value) {
  switch (unit) {
    case CostUnit::time: return time_text(value);
    case CostUnit::bandwidth:
      return value == 0 ? std::string(no_limit) : fmt::format("{}{}", value, gigabits);
    case CostUnit::bytes: return files::format_size(std::llround(value));
    case CostUnit::count: return std::to_string(std::llround(value));
    case CostUnit::ratio: break;
  }
  return fmt::format("{}", value);
}

double read_gigabits(const YamlNode& node) {
  if (says_no_limit(node, "a bandwidth")) return 0;
  const std::string_view text = node.text();
  const double bits_per_second = node.bandwidth();
  // Scaling up and down again can change the last digit.
  if (!text.ends_with(gigabits)) return bits_per_second / 1e9;
  return files::parse_number(files::trimmed(text.substr(0, text.size() - gigabits.size())), node.place());
}

double read_cost(CostUnit unit, const YamlNode& node) {
  switch (unit) {
    case CostUnit::time: return node.time().count();
    case CostUnit::bandwidth: return read_gigabits(node);
    case CostUnit::bytes: return static_cast<double>(node.size());
    case CostUnit::count: return static_cast<double>(node.integer(0, unlimited));
    case CostUnit::ratio: break;
  }
  if (node.number() < 0 || node.number() > 1) node.fail("expected a ratio from 0 to 1");
  return node.number();
}

std::vector<Setting> costs() {
  std::vector<Setting> settings;
  for (const CostInfo& cost : cost_table()) {
    settings.push_back(
        {cost.name,
         [&cost](const Profile& profile) { return cost_text(cost.unit, profile.costs.*cost.member); },
         [&cost](const YamlNode& node, Profile& profile) {
           const double value = read_cost(cost.unit, node);
           if (cost.positive && value == 0) node.fail(fmt::format("{} must be a figure above 0", cost.name));
           profile.costs.*cost.member = value;
         }});
  }
  return settings;
}

std::vector<Setting> limits() {
  return {limit("max_inline", &Limits::max_inline, 0),
          limit("max_gather", &Limits::max_gather),
          limit("max_send_depth", &Limits::max_send_depth),
          limit("max_recv_depth", &Limits::max_recv_depth),
          limit("max_cq_depth", &Limits::max_cq_depth),
          limit("max_reads", &Limits::max_reads),
          limit("max_regions", &Limits::max_regions),
          limit("max_message", &Limits::max_message),
          limit("max_datagram", &Limits::max_datagram),
          limit("max_send_size", &Limits::max_send_size),
          limit("max_rdma_gather", &Limits::max_rdma_gather),
          limit("max_srq_depth", &Limits::max_srq_depth),
          limit("send_queue_bytes", &Limits::send_queue_bytes),
          limit("send_slot_header", &Limits::send_slot_header, 0)};
}

std::vector<Setting> habits() {
  return {habit("frees_slots_unpolled", &Habits::frees_slots_unpolled),
          habit("completes_unacknowledged", &Habits::completes_unacknowledged),
          habit("survives_remote_errors", &Habits::survives_remote_errors),
          habit("keeps_entries_of_dead_qps", &Habits::keeps_entries_of_dead_qps),
          habit("refuses_unaligned_atomics", &Habits::refuses_unaligned_atomics),
          habit("reports_remote_errors", &Habits::reports_remote_errors),
          habit("reports_last_wqe", &Habits::reports_last_wqe),
          habit("retries_for_ever", &Habits::retries_for_ever),
          habit("times_out_without_receive", &Habits::times_out_without_receive),
          habit("ignores_rnr_retry", &Habits::ignores_rnr_retry),
          habit("reads_need_remote_write", &Habits::reads_need_remote_write),
          habit("reuses_queue_pairs", &Habits::reuses_queue_pairs),
          habit("bad_local_key", &Habits::bad_local_key),
          habit("short_receive_at_sender", &Habits::short_receive_at_sender),
          habit("short_receive_at_receiver", &Habits::short_receive_at_receiver),
          habit("no_receive", &Habits::no_receive),
          habit("no_answer", &Habits::no_answer)};
}

}  // namespace

std::string Section::path_of(const Setting& setting) const { return fmt::format("{}.{}", name, setting.key); }

const std::vector<Section>& profile_sections() {
  static const std::vector<Section> sections = {
      {"guarantees", "guarantee", members_of(&DeviceTraits::guarantees)},
      {"features", "feature", device_features()},
      {"limits", "limit", limits()},
      {"habits", "habit", habits()},
      {"costs", "cost", costs()},
  };
  return sections;
}

}  // namespace verbcheck::model
