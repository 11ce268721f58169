#pragma once

#include "exec/wire/calls.hpp"
#include "exec/wire/system.hpp"

namespace verbcheck::exec {

// Events on their way to a program, which can wait for them with poll and its kin. The server never blocks
// on it.
class NoticePipe {
 public:
  NoticePipe();

  // An opening of its own, so that the program can choose whether its reads block.
  Descriptor open_for_program() const;

  // A pipe holds thousands. One that is full is readable, and further events merge into that.
  void send(const Notice& notice) const;
  // Takes back the unread events of an object that is being destroyed.
  void withdraw(Handle subject, bool is_srq) const;

 private:
  Pipe pipe_;
};

}  // namespace verbcheck::exec
