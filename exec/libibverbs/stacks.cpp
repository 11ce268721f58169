#include "stacks.hpp"

#include <dlfcn.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>

namespace verbcheck::exec {
namespace {

constexpr std::size_t program_frames = 6;
constexpr std::size_t max_frames = 20;  // With the library's own.

struct Frame {
  const std::uintptr_t* slot;  // Where on the stack the return address lay.
  std::uintptr_t return_address;
};

struct Stack {
  const void* top;
  std::array<Frame, max_frames> frames;
  std::size_t size;
  Site site;

  // From the innermost outwards: each match shows that the next slot belongs to a live frame.
  bool is_current(const void* current_top) const {
    return top == current_top && std::all_of(frames.begin(), frames.begin() + size,
                                             [](Frame frame) { return *frame.slot == frame.return_address; });
  }
};

// It has no destructor, since programs call verbs from theirs. It is small, since each thread must clear it.
struct Cache {
  std::array<Stack, 48> stacks;
  std::array<std::uint8_t, 127> last_found;  // By the top of the stack.
  std::size_t added;
};
thread_local Cache cache;

const char* own_path() {
  static const auto path = [] {
    std::array<char, PATH_MAX> letters{};
    return readlink("/proc/self/exe", letters.data(), letters.size() - 1) > 0 ? letters : decltype(letters){};
  }();
  return path.data();
}

struct Walk {
  Stack stack;
  const std::uintptr_t* searched;  // The stack below here belongs to frames that have been seen.
  std::array<char, 2048> text{};
  std::size_t length = 0;
  std::size_t described = 0;

  void describe(std::uintptr_t return_address) {
    const std::uintptr_t call = return_address - 1;
    const link_map* module = module_at(reinterpret_cast<const void*>(call));
    if (module == nullptr || module == module_at(reinterpret_cast<const void*>(&module_at))) return;
    std::array<char, PATH_MAX> path;
    const char* name = module->l_name;
    if (*name == '\0') name = own_path();
    if (*name != '/' && realpath(name, path.data()) != nullptr) name = path.data();
    const std::size_t room = text.size() - length;
    const std::size_t size =
        std::snprintf(text.data() + length, room, "%zx %s\n", call - module->l_addr, name);
    if (size < room) length += size;
    ++described;
  }

  // `callee_end` is where the frame that returns to this address ends. Targets differ in where they keep the
  // address inside it, so it is searched for.
  bool visit(std::uintptr_t return_address, const std::uintptr_t* callee_end) {
    if (callee_end <= searched) return true;
    const std::uintptr_t* slot = callee_end - 1;
    while (slot >= searched && *slot != return_address) --slot;
    if (slot < searched) return false;
    searched = callee_end;
    stack.frames[stack.size++] = {slot, return_address};
    describe(return_address);
    return stack.size < max_frames && described < program_frames;
  }
};

_Unwind_Reason_Code visit_frame(_Unwind_Context* frame, void* walk) {
  const auto* callee_end = reinterpret_cast<const std::uintptr_t*>(_Unwind_GetCFA(frame));
  const std::uintptr_t return_address = _Unwind_GetIP(frame);
  const bool more = return_address != 0 && static_cast<Walk*>(walk)->visit(return_address, callee_end);
  return more ? _URC_NO_REASON : _URC_END_OF_STACK;
}

Stack unwind(const std::uintptr_t* top, const Introduce& introduce) {
  Walk walk{.stack = {.top = top}, .searched = top};
  _Unwind_Backtrace(visit_frame, &walk);
  const std::string_view text(walk.text.data(), walk.length);
  // Named by its content, a site is the same in every thread and process.
  walk.stack.site =
      static_cast<Site>(std::hash<std::string_view>{}(text) % static_cast<std::size_t>(Site::none));
  introduce(walk.stack.site, text);
  return walk.stack;
}

}  // namespace

const link_map* module_at(const void* address) {
  dl_find_object found;
  return _dl_find_object(const_cast<void*>(address), &found) == 0 ? found.dlfo_link_map : nullptr;
}

[[gnu::noinline]] Site current_site(const Introduce& introduce) {
  const auto* top = static_cast<const std::uintptr_t*>(__builtin_frame_address(0));
  std::uint8_t& index = cache.last_found[reinterpret_cast<std::uintptr_t>(top) % cache.last_found.size()];
  if (cache.stacks[index].is_current(top)) return cache.stacks[index].site;
  for (std::size_t other = 0; other < cache.stacks.size(); ++other) {
    if (cache.stacks[other].is_current(top)) return cache.stacks[index = other].site;
  }
  const Stack found = unwind(top, introduce);
  index = cache.added++ % cache.stacks.size();
  return (cache.stacks[index] = found).site;
}

[[gnu::noinline]] Site unwind_site(const Introduce& introduce) {
  return unwind(static_cast<const std::uintptr_t*>(__builtin_frame_address(0)), introduce).site;
}

}  // namespace verbcheck::exec
