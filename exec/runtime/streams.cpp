// Reading and writing.
#include <fcntl.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <span>
#include <utility>

#include "clocks.hpp"
#include "files.hpp"
#include "timers.hpp"
#include "turns.hpp"

namespace verbcheck::exec::runtime {
namespace {

enum class Direction : std::uint8_t { in, out };

struct Transfer {
  int file;
  Direction direction;
  int socket_flags = 0;
};

std::optional<Transfer> transfer_of(const Trap& trap) {
  const int file = trap.integer(0);
  switch (trap.number) {
    case SYS_read:
    case SYS_readv:
    case SYS_accept:
    case SYS_accept4: return Transfer{file, Direction::in};
    case SYS_recvfrom:
    case SYS_recvmmsg: return Transfer{file, Direction::in, trap.integer(3)};
    case SYS_recvmsg: return Transfer{file, Direction::in, trap.integer(2)};
    case SYS_write:
    case SYS_writev:
    case SYS_sendfile: return Transfer{file, Direction::out};
    case SYS_sendto:
    case SYS_sendmmsg: return Transfer{file, Direction::out, trap.integer(3)};
    case SYS_sendmsg: return Transfer{file, Direction::out, trap.integer(2)};
    default: return {};
  }
}

// The bytes that a call moves, if it is one that must go on until they all have.
std::span<const iovec> pieces_of(const Trap& trap, iovec& single) {
  switch (trap.number) {
    case SYS_write:
    case SYS_sendto:
    case SYS_recvfrom:
      single = {trap.pointer<void>(1), static_cast<std::size_t>(trap.arguments[2])};
      return {&single, 1};
    case SYS_writev: return {trap.pointer<iovec>(1), static_cast<std::size_t>(trap.integer(2))};
    case SYS_sendmsg:
    case SYS_recvmsg: return {trap.pointer<msghdr>(1)->msg_iov, trap.pointer<msghdr>(1)->msg_iovlen};
    default: return {};
  }
}

Time timeout_of(const Transfer& transfer) {
  timeval timeout{};
  socklen_t size = sizeof timeout;
  const int option = transfer.direction == Direction::in ? SO_RCVTIMEO : SO_SNDTIMEO;
  kernel(SYS_getsockopt, transfer.file, SOL_SOCKET, option, &timeout, &size);
  return duration_of(timeout) == 0 ? no_deadline : deadline_in(duration_of(timeout));
}

bool is_byte_stream(int socket) {
  int type = 0;
  socklen_t size = sizeof type;
  return kernel(SYS_getsockopt, socket, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_STREAM;
}

void note_backlog(int socket) {
  if (int unsent = 0; kernel(SYS_ioctl, socket, SIOCOUTQNSD, &unsent) == 0 && unsent > 0)
    control->note(Escape::tcp_backlog);
}

class BlockingTransfer {
 public:
  BlockingTransfer(const Trap& trap, const Transfer& transfer, FileKind kind, long file_flags)
      : trap_(trap), transfer_(transfer), kind_(kind), file_flags_(file_flags) {
    wait_.is_outside = kind == FileKind::outside;
    if (is_socket()) wait_.deadline = timeout_of(transfer);
  }

  long perform() {
    const long first = attempt_until_done(trap_);
    if (first == timed_out) return -EAGAIN;
    if (first == interrupted) return interruption(trap_, wait_.deadline == no_deadline);
    const bool wants_all = transfer_.direction == Direction::out ||
                           ((transfer_.socket_flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
                            is_byte_stream(transfer_.file));
    return first > 0 && wants_all ? move_rest(first) : first;
  }

 private:
  bool is_socket() const { return kind_ == FileKind::socket || kind_ == FileKind::outside; }

  long attempt_until_done(const Trap& call) {
    return wait_until(trap_, wait_, [&]() -> Result {
      const long result = without_blocking(call, transfer_.file, file_flags_);
      if (result > 0) this_slot().effects.changed_io = true;
      if (is_socket() && transfer_.direction == Direction::out) note_backlog(transfer_.file);
      return result == -EAGAIN ? Result() : result;
    });
  }

  long move_rest(long moved) {
    const long socket_call = transfer_.direction == Direction::out ? SYS_sendto : SYS_recvfrom;
    iovec single{};
    long end = 0;
    for (const iovec& piece : pieces_of(trap_, single)) {
      const long begin = std::exchange(end, end + static_cast<long>(piece.iov_len));
      while (moved < end) {
        const long more = attempt_until_done(
            {trap_.context,
             is_socket() ? socket_call : SYS_write,
             {transfer_.file, word_of(piece.iov_base) + moved - begin, end - moved, transfer_.socket_flags}});
        if (more <= 0) return moved;
        moved += more;
      }
    }
    return moved;
  }

  const Trap& trap_;
  Transfer transfer_;
  FileKind kind_;
  long file_flags_;
  Wait wait_;
};

// The file's flags are shared with programs outside, so they must stay as they are.
long use_inherited(const Trap& trap, const Transfer& transfer) {
  ThreadSlot& slot = this_slot();
  if (transfer.direction == Direction::out) {
    slot.must_be_awaited = true;
    const long result = trap.pass_on();
    slot.must_be_awaited = false;
    return result;
  }
  if ((kernel(SYS_fcntl, transfer.file, F_GETFL) & O_NONBLOCK) != 0) return trap.pass_on();
  const long result = wait_until(trap, {.is_outside = true}, [&] {
    pollfd readable{transfer.file, POLLIN};
    return kernel(SYS_poll, &readable, 1, 0) == 0 ? Result() : trap.pass_on();
  });
  return result == interrupted ? interruption(trap, true) : result;
}

// A worker of the kernel carries a terminal's bytes over, at a time of its own. A read waits for it only if
// it finds nothing, so it is repeated until it does.
long read_rest_from_terminal(const Trap& trap, long file_flags, long done) {
  for (long more = 0; done < trap.arguments[2]; done += more) {
    const Trap rest{
        trap.context, SYS_read, {trap.arguments[0], trap.arguments[1] + done, trap.arguments[2] - done}};
    if ((more = without_blocking(rest, trap.integer(0), file_flags)) <= 0) break;
  }
  return done;
}

long use_stream(const Trap& trap, const Transfer& transfer, FileKind kind) {
  const long flags = kernel(SYS_fcntl, transfer.file, F_GETFL);
  const bool may_block =
      (flags & O_NONBLOCK) == 0 && (transfer.socket_flags & (MSG_DONTWAIT | MSG_ERRQUEUE)) == 0;
  if (kind == FileKind::outside) control->note(Escape::outside_input);
  if (kind == FileKind::stream) adopt_timer_file(transfer.file);
  const greg_t address = trap.context.uc_mcontext.gregs[REG_RIP];
  long result = may_block ? BlockingTransfer(trap, transfer, kind, flags).perform() : trap.pass_on();
  if (trap.context.uc_mcontext.gregs[REG_RIP] != address) return result;  // It will be made again.
  if (!may_block && kind == FileKind::socket && transfer.direction == Direction::out)
    note_backlog(transfer.file);
  if (kind == FileKind::terminal_master && trap.number == SYS_read && result > 0)
    result = read_rest_from_terminal(trap, flags, result);
  const bool has_moved =
      result > 0 && (transfer.socket_flags & MSG_PEEK) == 0 && !is_timer_file(transfer.file);
  if (has_moved) {
    after_io(trap);
  } else if (!may_block || result == 0) {
    after_nothing(trap);
  }
  return result;
}

// The call's flag keeps only pipes from blocking, so a socket gets O_NONBLOCK meanwhile.
long splice_files(const Trap& trap, int output, int flags_at) {
  Trap attempt = trap;
  attempt.arguments[flags_at] |= SPLICE_F_NONBLOCK;
  bool may_block = (trap.arguments[flags_at] & SPLICE_F_NONBLOCK) == 0;
  Wait wait;
  std::optional<int> socket;
  for (const int file : {trap.integer(0), output}) {
    const FileKind kind = kind_of(file);
    may_block &= (kernel(SYS_fcntl, file, F_GETFL) & O_NONBLOCK) == 0 || kind == FileKind::plain;
    wait.is_outside |= kind == FileKind::inherited || kind == FileKind::outside;
    if (kind == FileKind::socket || kind == FileKind::outside) socket = file;
  }
  if (!may_block) wait.deadline = 0;
  const long result = wait_until(trap, wait, [&]() -> Result {
    const long moved =
        socket ? without_blocking(attempt, *socket, kernel(SYS_fcntl, *socket, F_GETFL)) : attempt.pass_on();
    return moved == -EAGAIN ? Result() : moved;
  });
  if (result == interrupted && may_block) return interruption(trap, true);
  if (result == interrupted || result == timed_out) return -EAGAIN;
  if (socket == output) note_backlog(output);
  result > 0 ? after_io(trap) : after_nothing(trap);
  return result;
}

long close_file(const Trap& trap, int file) {
  const FileKind kind = kind_of(file);
  forget_timer_file(file);
  if (kind != FileKind::plain || this_thread().process->has_file_locks) this_slot().effects.changed_io = true;
  return after_plain_call(trap, trap.pass_on());
}

long duplicate(const Trap& trap, long copy) {
  if (copy >= 0) share_timer_file(trap.integer(0), static_cast<int>(copy));
  return copy;
}

}  // namespace

FileKind kind_of(int file) {
  constexpr unsigned memory_devices = 1;
  constexpr dev_t terminal_multiplexer = 5 << 8 | 2;
  struct stat status {};
  if (kernel(SYS_fstat, file, &status) < 0) return FileKind::plain;
  if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) || S_ISBLK(status.st_mode)) return FileKind::plain;
  if (S_ISCHR(status.st_mode) && status.st_rdev >> 8 == memory_devices) {
    const auto minor_number = status.st_rdev & 0xff;
    return minor_number == 8 || minor_number == 9 ? FileKind::random : FileKind::plain;
  }
  const FileId id{status.st_dev, status.st_ino};
  if (control->inherited.has(id)) return FileKind::inherited;
  if (S_ISCHR(status.st_mode) && status.st_rdev == terminal_multiplexer) return FileKind::terminal_master;
  if (!S_ISSOCK(status.st_mode)) return FileKind::stream;
  return control->outside_sockets.has(id) ? FileKind::outside : FileKind::socket;
}

// No other thread runs meanwhile, so none can see the flag.
long without_blocking(const Trap& trap, int file, long file_flags) {
  kernel(SYS_fcntl, file, F_SETFL, file_flags | O_NONBLOCK);
  const long result = trap.pass_on();
  kernel(SYS_fcntl, file, F_SETFL, file_flags);
  return result;
}

Result stream_call(Trap& trap) {
  switch (trap.number) {
    case SYS_close: return close_file(trap, trap.integer(0));
    case SYS_dup2:
    case SYS_dup3:
      if (trap.integer(0) == trap.integer(1)) return {};
      return duplicate(trap, close_file(trap, trap.integer(1)));
    case SYS_fcntl:
      if (trap.integer(1) != F_DUPFD && trap.integer(1) != F_DUPFD_CLOEXEC) return {};
      [[fallthrough]];
    case SYS_dup: return duplicate(trap, after_plain_call(trap, trap.pass_on()));
    case SYS_close_range:
    case SYS_shutdown: this_slot().effects.changed_io = true; return trap.pass_on();
    case SYS_getrandom: return fill_randomly(trap.pointer<void>(0), trap.arguments[1]);
    case SYS_splice: return splice_files(trap, trap.integer(2), 5);
    case SYS_tee: return splice_files(trap, trap.integer(1), 3);
    default: break;
  }
  const std::optional<Transfer> transfer = transfer_of(trap);
  if (!transfer) return {};
  const FileKind kind = kind_of(transfer->file);
  if (kind == FileKind::random && trap.number == SYS_read)
    return fill_randomly(trap.pointer<void>(1), trap.arguments[2]);
  if (kind != FileKind::plain && kind != FileKind::random && kind != FileKind::inherited)
    return use_stream(trap, *transfer, kind);
  const long result = kind == FileKind::inherited ? use_inherited(trap, *transfer) : trap.pass_on();
  if (result > 0) this_slot().effects.moved_data = true;
  return after_plain_call(trap, result);
}

}  // namespace verbcheck::exec::runtime
