#include "stacks.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>

namespace verbcheck::ibverbs {
namespace {

constexpr std::size_t program_frames = 4;
constexpr std::size_t max_frames = 12;  // With the library's own.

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

// It has no destructor, since programs call verbs from theirs.
struct Cache {
  static constexpr std::size_t ways = 8;
  std::array<std::array<Stack, ways>, 31> sets;
  std::size_t evictions;
};
thread_local Cache cache;

const link_map* module_at(const void* address) {
  Dl_info info;
  link_map* module = nullptr;
  return dladdr1(address, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) != 0 ? module : nullptr;
}

std::string path_of(const link_map& module) {
  std::array<char, PATH_MAX> path{};
  const char* name = *module.l_name == '\0' ? "/proc/self/exe" : module.l_name;
  return realpath(name, path.data()) != nullptr ? path.data() : name;
}

struct Walk {
  Stack stack;
  const std::uintptr_t* searched;  // The stack below here belongs to frames that have been seen.
  std::string text;
  std::size_t described = 0;

  void describe(std::uintptr_t return_address) {
    const std::uintptr_t call = return_address - 1;
    const link_map* module = module_at(reinterpret_cast<const void*>(call));
    if (module == nullptr || module == module_at(reinterpret_cast<const void*>(&module_at))) return;
    std::array<char, 2 * sizeof call> digits{};
    text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), call - module->l_addr, 16).ptr);
    text += " " + path_of(*module) + "\n";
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

}  // namespace

[[gnu::noinline]] Site current_site(const std::function<void(Site, const std::string&)>& introduce) {
  const auto* top = static_cast<const std::uintptr_t*>(__builtin_frame_address(0));
  auto& set = cache.sets[reinterpret_cast<std::uintptr_t>(top) % cache.sets.size()];
  for (const Stack& stack : set) {
    if (stack.is_current(top)) return stack.site;
  }
  Walk walk{.stack = {.top = top}, .searched = top};
  _Unwind_Backtrace(visit_frame, &walk);
  // Named by its content, a site is the same in every thread and process.
  walk.stack.site =
      static_cast<Site>(std::hash<std::string>{}(walk.text) % static_cast<std::size_t>(Site::none));
  introduce(walk.stack.site, walk.text);
  set[cache.evictions++ % Cache::ways] = walk.stack;
  return walk.stack.site;
}

}  // namespace verbcheck::ibverbs
