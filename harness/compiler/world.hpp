// All that is known of a scenario while it is being loaded.
#pragma once

#include <memory>
#include <set>

#include "harness/compiler/address_slips.hpp"
#include "harness/compiler/formulas.hpp"
#include "harness/compiler/scope.hpp"

namespace verbcheck::harness {

struct Assignment {
  Storage storage{};
  files::YamlNode name;
};

// What a list of steps sets and calls.
struct Effects {
  void assign(const files::YamlNode& name, Storage storage);

  ByName<Assignment> assigned;
  std::vector<std::string> called;
};

struct Procedure {
  std::vector<files::YamlNode> arguments;
  std::vector<files::YamlNode> shares;
  files::YamlNode steps;
  Effects effects;
};

// What the conditions at the end can see of a group of threads.
struct ThreadGroup {
  std::size_t routine = 0;
  ByName<Binding> variables;
};

// How a queue starts.
enum class QueueState : std::uint8_t { connected, created, absent };
Spellings spellings(QueueState);

// What the set-up must do for a queue pair. The set-up steps take far more memory, so they are made last.
struct QpStart {
  Site site = Site::none;
  QueueState state{};
  bool has_own_send_cq = false;
  bool has_own_recv_cq = false;
};

// Counts only steps that the parameters do not turn off. FamilyId::none means more than one family.
struct SignalUses {
  std::set<FamilyId> given;
  std::map<Site, FamilyId> awaited;
};

struct World {
  Directory& directory() { return image.directory; }
  Layout& layout() { return image.directory.layout; }

  const Expr& parse(const files::YamlNode& node) { return formulas.parse(node); }

  // The same for every use of the same place in a file.
  Site site_of(const files::YamlNode& key, std::string_view text);
  std::optional<Site> known_site(const files::YamlNode& key) const;

  Family& family(FamilyId id) { return directory().families[index_of(id)]; }
  FamilyId add_family(std::string name, Type type, std::size_t dimensions);

  // Refuses a name that an expression could not use, or that a parameter or an object has. `what` is
  // "variable".
  void require_free(const files::YamlNode& name, std::string_view what) const;

  void use(Feature feature, Site site);

  // These throw at `place` beyond the limits.
  void count_terms(std::size_t count);
  void count_lanes(std::size_t count);
  void count_instruction();
  void count_objects(std::size_t count);
  void count_text(std::size_t bytes);
  void refund_instructions(std::size_t count) { instructions_ -= count; }

  Image image;
  Formulas formulas;
  ByName<Value> params;
  ByName<FamilyId> objects;  // Buffers, connections, CQs and SRQs.
  ByName<FamilyId> nodes;
  ByName<FamilyId> threads;
  ByName<FamilyId> signals;
  ByName<BarrierId> barriers;
  ByName<MeasureId> measures;
  ByName<Procedure> procedures;
  ByName<ThreadGroup> thread_groups;
  std::vector<QpStart> qp_starts;
  SignalUses signal_uses;
  bool has_weak_cpu = false;
  std::optional<files::YamlNode> place;  // What is being declared or compiled.

  // An address beside a variable or a load is a forgotten u64(), unless those can hold addresses.
  std::optional<files::InputError> doubtful_address;
  bool keeps_addresses = false;
  AddressSlips address_slips;

 private:
  void count(std::size_t& total, std::size_t more, std::size_t limit, std::string_view what) const;

  std::unordered_map<const std::string*, Site> sites_;
  std::size_t terms_ = 0;
  std::size_t lanes_ = 0;
  std::size_t instructions_ = 0;
  std::size_t objects_ = 0;
  std::size_t text_ = 0;
};

template <class T>
const T* find_in(const ByName<T>& map, std::string_view name) {
  const auto found = map.find(name);
  return found == map.end() ? nullptr : &found->second;
}

template <class T>
files::Names names_in(const ByName<T>& map) {
  std::vector<std::string_view> names;
  names.reserve(map.size());
  for (const auto& entry : map) names.push_back(entry.first);
  return names;
}

// "buffer", "connection".
std::string_view kind_of(const Family& family);

}  // namespace verbcheck::harness
