#include "testing/engine/step.hpp"

#include <bit>
#include <utility>

namespace verbcheck::testing::engine {
namespace {

template <class T>
constexpr bool goes_by_lines = is_any_of<T, op::Load, op::Compare, op::Store, op::Copy>;

ByteCount bytes_accessed(const Operation& operation) {
  const auto size_of = []<class T>(const T& request) -> ByteCount {
    if constexpr (goes_by_lines<T>) return request.size;
    return 0;
  };
  return std::visit(size_of, operation);
}

}  // namespace

bool are_alike(const Step& a, const Step& b) {
  return a.site == b.site && a.ends == b.ends && a.sight == b.sight && a.relation == b.relation &&
         a.operation == b.operation;
}

bool only_looks(const Operation& operation, const Reply& reply) {
  const auto looks = [&]<class T>(const T& request) {
    if constexpr (std::is_same_v<T, op::CpuAtomic>) {
      return request.kind == op::CpuAtomicKind::compare_swap
                 ? static_cast<std::uint64_t>(reply.value) != request.expected
                 : request.kind == op::CpuAtomicKind::fetch_add && request.operand == 0;
    } else if constexpr (is_any_of<T, op::Poll, op::TakeAsyncEvent, op::PostSend, op::PostChain,
                                   op::PostReceive>) {
      return reply.value == 0;
    } else {
      return is_any_of<T, op::Idle, op::Load, op::Compare, op::Fence, op::FlushGpu, op::Compute,
                       op::ReadClock>;
    }
  };
  return std::visit(looks, operation);
}

Position after(Position position, const Reply& reply) {
  const std::uint64_t mixed =
      (position.digest + static_cast<std::uint64_t>(reply.value) + 1) * 0x9e3779b97f4a7c15U;
  return {position.depth + 1, mixed ^ (mixed >> 29)};
}

void Progress::rest(const Step& step, Operation& operation) const {
  operation = step.operation;
  if (bytes_done == 0) return;
  const auto skip = [&]<class T>(T& request) {
    if constexpr (std::is_same_v<T, op::Copy>) {
      request.to.offset += bytes_done;
      request.from.offset += bytes_done;
    } else if constexpr (goes_by_lines<T>) {
      request.at.offset += bytes_done;
    }
    if constexpr (goes_by_lines<T>) request.size -= bytes_done;
    if constexpr (std::is_same_v<T, op::Store>) {
      request.pattern = std::rotr(request.pattern, static_cast<int>(bytes_done % word_size * 8));
    }
  };
  std::visit(skip, operation);
}

std::optional<Reply> Progress::take(const Step& step, const Reply& reply) {
  Reply whole = reply;
  if (const ByteCount size = bytes_accessed(step.operation); size > 0) {
    const bool is_load = std::holds_alternative<op::Load>(step.operation);
    const bool is_compare = std::holds_alternative<op::Compare>(step.operation);
    if (is_load) loaded |= static_cast<std::uint64_t>(reply.value) << (8 * bytes_done);
    bytes_done += reply.bytes_done;
    if (bytes_done < size && !(is_compare && reply.value == 0)) return std::nullopt;
    whole = {.value = is_compare ? reply.value : static_cast<std::int64_t>(loaded)};
    *this = {};
  }
  if (step.sight == Sight::reply) return whole;
  const bool holds =
      step.sight == Sight::nothing || step.relation.holds_for(static_cast<std::uint64_t>(whole.value));
  if (!holds && step.sight == Sight::once_true) return std::nullopt;
  return Reply{.value = holds ? 1 : 0};
}

}  // namespace verbcheck::testing::engine
