// All that is known about a device: what it promises, what it costs, and where each value comes from.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/profiles/costs.hpp"
#include "transport/device_traits.hpp"
#include "transport/link_type.hpp"

namespace verbcheck::model {

enum class Basis : std::uint8_t {
  assumed,
  documented,    // Taken from the source that is named.
  probed,        // Reported or granted by a real device.
  fitted,        // To measurements, by a calibration.
  undetermined,  // The measurements of a calibration could not settle it.
};
Spellings spellings(Basis);

struct Origin {
  Basis basis = Basis::assumed;
  std::string source;  // A citation; for the other bases, an optional remark.

  bool operator==(const Origin&) const = default;
};

// One measurement that a calibration was fitted to, and how far the profile then was from it.
struct FittedRow {
  ByteCount size = 0;
  std::string metric;
  double residual = 0;             // simulated / measured - 1
  std::optional<double> measured;  // In us, Gb/s or M/s. Older profiles lack it.

  bool operator==(const FittedRow&) const = default;
};

struct CalibrationInput {
  std::string source;     // The file, as it was named, or a citation.
  std::string benchmark;  // What the file ran.
  std::string digest;     // Of its contents, so that it is recognised under another name.
  std::vector<FittedRow> rows;

  bool operator==(const CalibrationInput&) const = default;
};

using Facts = std::map<std::string, std::string>;

// What `verbcheck probe` saw. It is a record only: the values that count are in Profile::device.
struct ProbeRecord {
  Facts device;   // Name, firmware, link layer, host.
  Facts queried;  // What ibv_query_device and ibv_query_port report.
  Facts granted;  // What creating queues gave.

  bool operator==(const ProbeRecord&) const = default;
};

// A default Profile has the values of `rc`.
struct Profile {
  std::string description;
  DeviceTraits device;                   // Holds the name.
  LinkType link = LinkType::infiniband;  // The device that `exec` shows to programs.
  Costs costs;
  // By section and key, as files spell them: "guarantees.write-order", "limits.max_inline", "costs." and
  // the name of a cost. A value without an entry is assumed.
  std::map<std::string, Origin> origins;
  std::vector<CalibrationInput> calibration;
  ProbeRecord probe;

  Origin origin_of(const std::string& key) const;
  bool operator==(const Profile&) const = default;
};

// `profile` as --assume and --without change it. `without` overrides `assume`.
Profile adjusted(Profile profile, Guarantees assume, Guarantees without);

}  // namespace verbcheck::model
