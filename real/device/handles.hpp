// Owners of verbs objects, and what to say when one cannot be made.
#pragma once

#include <infiniband/verbs.h>

#include <cerrno>
#include <memory>
#include <string_view>

namespace verbcheck::real {

template <auto Release>
struct Releaser {
  void operator()(auto* object) const { Release(object); }
};

template <class Object, auto Release>
using Handle = std::unique_ptr<Object, Releaser<Release>>;

using ContextHandle = Handle<ibv_context, ibv_close_device>;
using PdHandle = Handle<ibv_pd, ibv_dealloc_pd>;
using MrHandle = Handle<ibv_mr, ibv_dereg_mr>;
using ChannelHandle = Handle<ibv_comp_channel, ibv_destroy_comp_channel>;
using CqHandle = Handle<ibv_cq, ibv_destroy_cq>;
using SrqHandle = Handle<ibv_srq, ibv_destroy_srq>;
using QpHandle = Handle<ibv_qp, ibv_destroy_qp>;
using AhHandle = Handle<ibv_ah, ibv_destroy_ah>;

// Throws an EnvironmentError: "cannot `action`", the cause, and the remedy where a limit is to blame.
[[noreturn]] void fail_to(std::string_view action, int error);

template <class Object>
Object* made(Object* object, std::string_view action) {
  if (object == nullptr) fail_to(action, errno);
  return object;
}

// For calls that return an error number, or -1 with errno.
inline void require(int status, std::string_view action) {
  if (status != 0) fail_to(action, status > 0 ? status : errno);
}

void make_nonblocking(int descriptor);

}  // namespace verbcheck::real
