#include "testing/engine/fiber.hpp"

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cxxabi.h>

#include <cstring>

// Weak, since the user's program may have AddressSanitizer whether or not this library was built with it.
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom, std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** bottom, std::size_t* size);
}

namespace verbcheck::testing::engine {

namespace context = boost::context;

// The stack size of a system thread. Only the pages that are touched take memory.
constexpr std::size_t stack_size = std::size_t{8} << 20;

struct StackBounds {
  const void* bottom = nullptr;
  std::size_t size = 0;
};

// The Itanium ABI's __cxa_eh_globals. It is kept for each system thread, so a fiber that suspends inside a
// handler or a destructor has to take its own along.
struct ExceptionsInFlight {
  void* caught = nullptr;
  unsigned uncaught = 0;

  void swap_with_current() {
    const ExceptionsInFlight own = *this;
    void* current = abi::__cxa_get_globals();
    std::memcpy(static_cast<void*>(this), current, sizeof own);
    std::memcpy(current, &own, sizeof own);
  }
};

namespace {

// Tells AddressSanitizer where the stack is.
struct StackAllocator {
  context::stack_context allocate() {
    const context::stack_context stack = context::protected_fixedsize_stack(stack_size).allocate();
    *bounds = {static_cast<char*>(stack.sp) - stack.size, stack.size};
    return stack;
  }
  void deallocate(context::stack_context& stack) {
    context::protected_fixedsize_stack(stack_size).deallocate(stack);
  }

  StackBounds* bounds;
};

void announce_switch(void** fake_stack, StackBounds to) {
  if (__sanitizer_start_switch_fiber != nullptr)
    __sanitizer_start_switch_fiber(fake_stack, to.bottom, to.size);
}

StackBounds announce_arrival(void* fake_stack) {
  StackBounds from;
  if (__sanitizer_finish_switch_fiber != nullptr)
    __sanitizer_finish_switch_fiber(fake_stack, &from.bottom, &from.size);
  return from;
}

}  // namespace

struct Fiber::Contexts {
  context::fiber inside;
  context::fiber outside;
  StackBounds inner_stack;
  StackBounds outer_stack;
  ExceptionsInFlight exceptions;
  bool is_closing = false;
};

Fiber::Fiber(std::function<void()> function) : contexts_(std::make_unique<Contexts>()) {
  auto loop = [this, function = std::move(function)](context::fiber&& resumer) {
    Contexts& own = *contexts_;
    own.outside = std::move(resumer);
    own.outer_stack = announce_arrival(nullptr);
    for (; !own.is_closing; suspend()) function();
    announce_switch(nullptr, own.outer_stack);
    return std::move(own.outside);
  };
  contexts_->inside =
      context::fiber(std::allocator_arg, StackAllocator{&contexts_->inner_stack}, std::move(loop));
}

Fiber::~Fiber() {
  contexts_->is_closing = true;
  resume();
}

void Fiber::resume() {
  Contexts& own = *contexts_;
  void* fake_stack = nullptr;
  own.exceptions.swap_with_current();
  announce_switch(&fake_stack, own.inner_stack);
  own.inside = std::move(own.inside).resume();
  announce_arrival(fake_stack);
  own.exceptions.swap_with_current();
}

void Fiber::suspend() {
  Contexts& own = *contexts_;
  void* fake_stack = nullptr;
  announce_switch(&fake_stack, own.outer_stack);
  own.outside = std::move(own.outside).resume();
  own.outer_stack = announce_arrival(fake_stack);
}

}  // namespace verbcheck::testing::engine
