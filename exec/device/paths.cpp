#include "exec/device/paths.hpp"

#include <bit>

#include "transport/inline_list.hpp"

namespace verbcheck::exec {
namespace {

model::Gid typed_gid(const ibv_gid& gid, ibv_gid_type type) {
  return {std::bit_cast<decltype(model::Gid::bytes)>(gid), type == IBV_GID_TYPE_ROCE_V2};
}

}  // namespace

model::Path path_of(const Port& sender, const ibv_ah_attr& route) {
  if (route.is_global == 0) return {route.dlid, std::nullopt};
  const ibv_gid_type type = sender.gid_type(route.grh.sgid_index);
  return {route.dlid, {{typed_gid(sender.gid(route.grh.sgid_index), type), typed_gid(route.grh.dgid, type)}}};
}

bool reaches(const Port& sender, const ibv_ah_attr& route, const Port& receiver) {
  InlineList<model::Gid, 4> gids;
  for (std::uint32_t entry = 0; entry < receiver.gid_count(); ++entry)
    gids.push_back(typed_gid(receiver.gid(entry), receiver.gid_type(entry)));
  return model::leads_to(path_of(sender, route), receiver.lid(), {gids.data(), gids.size()});
}

}  // namespace verbcheck::exec
