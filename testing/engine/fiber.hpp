#pragma once

#include <functional>
#include <memory>

namespace verbcheck::testing::engine {

// A function with a stack of its own, which takes turns with whoever resumes it.
class Fiber {
 public:
  // `function` must not throw, and must have returned, or never started, when the fiber is destroyed.
  explicit Fiber(std::function<void()> function);
  ~Fiber();

  // Runs until the function suspends or returns. After a return, it starts again on the same stack.
  void resume();
  // Call this only from inside the function.
  void suspend();

 private:
  struct Contexts;
  std::unique_ptr<Contexts> contexts_;
};

}  // namespace verbcheck::testing::engine
