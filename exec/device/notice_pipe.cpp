#include "exec/device/notice_pipe.hpp"

#include <fcntl.h>

#include <vector>

namespace verbcheck::exec {

NoticePipe::NoticePipe() : pipe_(open_pipe()) {
  for (const int end : {pipe_.read_end.get(), pipe_.write_end.get()})
    checked(fcntl(end, F_SETFL, O_NONBLOCK), "fcntl");
}

Descriptor NoticePipe::open_for_program() const {
  const std::string path = "/proc/self/fd/" + std::to_string(pipe_.read_end.get());
  return Descriptor(checked(open(path.c_str(), O_RDONLY | O_CLOEXEC), "opening a pipe"));
}

void NoticePipe::send(const Notice& notice) const {
  if (write(pipe_.write_end.get(), &notice, sizeof notice) < 0 && errno != EAGAIN)
    fail(errno, "writing an event");
}

void NoticePipe::withdraw(Handle subject, bool is_srq) const {
  std::vector<Notice> kept;
  for (Notice notice; read(pipe_.read_end.get(), &notice, sizeof notice) == sizeof notice;) {
    if (notice.subject != subject || concerns_srq(notice.type) != is_srq) kept.push_back(notice);
  }
  for (const Notice& notice : kept) send(notice);
}

}  // namespace verbcheck::exec
