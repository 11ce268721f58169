#include "real/node/work_queue.hpp"

#include <utility>

namespace verbcheck::real {

void WorkQueue::reset(std::uint32_t depth) {
  depth_ = depth;
  used_ = outstanding_ = posts_ = 0;
  spare_ = oldest_unsignaled_ = newest_unsignaled_ = nullptr;
  for (Posted& posted : records_) discard(posted);
}

Posted& WorkQueue::draft() {
  if (spare_ == nullptr) return records_.emplace_back(Posted{.queue = this});
  Posted& posted = *std::exchange(spare_, spare_->next);
  posted.next = nullptr;
  return posted;
}

Posted& WorkQueue::blank_draft() { return draft() = {.queue = this}; }

void WorkQueue::commit(Posted& posted) {
  posted.outstanding = true;
  posted.number = posts_++;
  ++outstanding_;
  if (!posted.is_tail) ++used_;
  if (posted.signaled) return;
  (oldest_unsignaled_ == nullptr ? oldest_unsignaled_ : newest_unsignaled_->next) = &posted;
  newest_unsignaled_ = &posted;
}

void WorkQueue::discard(Posted& posted) {
  posted.outstanding = false;
  posted.next = std::exchange(spare_, &posted);
}

std::uint32_t WorkQueue::retire(Posted& posted) {
  std::uint32_t count = 0;
  // An unsignaled request that has failed is among them itself.
  while (oldest_unsignaled_ != nullptr && oldest_unsignaled_->number <= posted.number) {
    discard(*std::exchange(oldest_unsignaled_, oldest_unsignaled_->next));
    ++count;
  }
  if (posted.signaled) {
    discard(posted);
    ++count;
  }
  outstanding_ -= count;
  return posted.is_tail ? count - 1 : count;
}

}  // namespace verbcheck::real
