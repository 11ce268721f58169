#pragma once

#include <array>
#include <type_traits>
#include <vector>

#include "transport/ids.hpp"

namespace verbcheck::model {

// The pages behind a buffer. A registration holds on to them even when the buffer is given others. A buffer's
// first pages have its own number.
enum class PagesId : std::uint32_t {};

// Puts some objects in the places of others. The rest stay where they are.
class Renaming {
  template <class Id>
  static constexpr int kind_of = std::is_same_v<Id, NodeId>                                    ? 0
                                 : std::is_same_v<Id, ThreadId>                                ? 1
                                 : std::is_same_v<Id, BufferId> || std::is_same_v<Id, PagesId> ? 2
                                 : std::is_same_v<Id, QpId>                                    ? 3
                                 : std::is_same_v<Id, CqId>                                    ? 4
                                 : std::is_same_v<Id, Key>                                     ? 5
                                                                                               : -1;

 public:
  template <class Id>
  static constexpr bool covers = kind_of<Id> >= 0;

  template <class Id>
  void set(Id object, Id place) {
    put(places_[kind_of<Id>], index_of(object), index_of(place));
    put(objects_[kind_of<Id>], index_of(place), index_of(object));
  }
  template <class Id>
  Id place_of(Id object) const {
    return get(places_[kind_of<Id>], object);
  }
  template <class Id>
  Id object_at(Id place) const {
    return get(objects_[kind_of<Id>], place);
  }

 private:
  using Table = std::vector<std::size_t>;

  static void put(Table& table, std::size_t from, std::size_t to) {
    while (table.size() <= from) table.push_back(table.size());
    table[from] = to;
  }
  template <class Id>
  static Id get(const Table& table, Id id) {
    return index_of(id) < table.size() ? id_at<Id>(table[index_of(id)]) : id;
  }

  std::array<Table, 6> places_;
  std::array<Table, 6> objects_;
};

}  // namespace verbcheck::model
