#include "model/check/work_pool.hpp"

namespace verbcheck::model {

void WorkPool::share(std::vector<Task>& stack) {
  const std::lock_guard lock(mutex_);
  if (!tasks_.empty()) return;
  std::vector<Task> kept;
  for (std::size_t i = 0; i < stack.size(); ++i) (i % 2 == 0 ? tasks_ : kept).push_back(std::move(stack[i]));
  stack = std::move(kept);
  changed_.notify_one();
}

bool WorkPool::refill(std::vector<Task>& stack) {
  std::unique_lock lock(mutex_);
  if (--busy_ == 0) changed_.notify_all();
  ++idle_;
  changed_.wait(lock, [this] { return !tasks_.empty() || busy_ == 0; });
  --idle_;
  if (tasks_.empty()) return false;
  ++busy_;
  stack.swap(tasks_);
  return true;
}

void WorkPool::leave(std::vector<Task>& stack) {
  const std::lock_guard lock(mutex_);
  std::move(stack.begin(), stack.end(), std::back_inserter(tasks_));
  stack.clear();
  --busy_;
  changed_.notify_all();
}

}  // namespace verbcheck::model
