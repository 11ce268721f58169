// One call of a thread's function, and what the function gets to see of the reply.
#pragma once

#include "testing/thread.hpp"

namespace verbcheck::testing::engine {

enum class Sight : std::uint8_t {
  reply,
  nothing,
  answer,     // Whether the relation is true.
  verdict,    // The same, and the thread continues only if it is true.
  once_true,  // Nothing: the operation is made again until the relation is true.
};

struct Step {
  Operation operation;
  Sight sight = Sight::reply;
  Relation relation;
  Site site = Site::none;
  Position position;
  Site last_loop = Site::none;  // The last loop whose failed pass was forgotten.
  bool ends = false;
  bool is_in_loop = false;  // Of `await` or `retry`.
                            // The function has returned.
};

// Whether the two ask the same, on the same line.
bool are_alike(const Step& a, const Step& b);

// Whether the operation, with this reply, has left everything outside the thread as it was.
bool only_looks(const Operation& operation, const Reply& reply);

Position after(Position position, const Reply& reply);

// A step under way. Memory is accessed a line at a time, and the function sees none of that.
struct Progress {
  ByteCount bytes_done = 0;
  std::uint64_t loaded = 0;

  // The operation for what is left.
  void rest(const Step& step, Operation& operation) const;
  // Returns what the function sees, once the step is over. The progress is then back at the start.
  std::optional<Reply> take(const Step& step, const Reply& reply);
};

// How a thread's function reaches a backend.
class Channel {
 public:
  virtual ~Channel() = default;

  // Returns what Progress::take gave. Whatever it throws stops the thread.
  virtual Reply ask(const Step& step) = 0;
  virtual void end(const Step& step, const Observations& observations) = 0;

 protected:
  // Runs the thread's function from its start to its end.
  void run(const Plan& plan, ThreadId id) { Thread(plan, id, *this).run(); }
};

}  // namespace verbcheck::testing::engine
