#pragma once

#include "harness/interpreter/frame.hpp"

namespace verbcheck::harness {

// Works out the operation at which a thread is poised.
class Decoder {
 public:
  Decoder(const Image& image, const Role& role, const ThreadState& state)
      : image_(image),
        role_(role),
        state_(state),
        instruction_(role.code[state.position]),
        banks_(role, state) {}

  // Throws an InputError if the thread has come to bad input.
  void decode(Operation& operation) const;

 private:
  // These and all below throw a Violation for a value that is not what the step needs.
  bool decode_time_step(Operation& operation) const;
  void decode_rest(Operation& operation) const;
  void decode_send(Operation& operation) const;
  void decode_receive(op::PostReceive& receive) const;
  void decode_chain(Operation& operation) const;
  Operation decode_access() const;
  Operation decode_creation() const;
  Operation decode_other() const;
  op::Fail decode_failure() const;

  // `Values` are the inputs of a post, or those that a push has left in the state.
  template <class Values>
  void read_request(const Instruction& post, const Values& inputs, QpId qp, SendRequest& request) const;
  template <class Values>
  void read_remote(const Instruction& post, const Values& inputs, QpId qp, SendRequest& request) const;
  template <class Values>
  void add_segment(const Instruction& post, const Values& inputs, Segments& segments) const;
  void read_destination(const Instruction& post, std::int64_t handle, QpId qp, SendRequest& request) const;
  void read_pushed(QpId qp, Segments& segments, std::vector<SendRequest>* requests) const;
  op::Register read_registration() const;

  const Directory& directory() const { return image_.directory; }
  Inputs inputs() const { return {banks_, role_.operands + instruction_.operands}; }
  std::int64_t input(std::size_t index) const { return inputs()[index]; }
  std::optional<BufferId> buffer_of(std::int64_t address, std::int64_t base) const;
  Address own_address(std::int64_t address, std::int64_t base, bool windows_too) const;
  Address cpu_address(std::size_t first_input, std::int64_t skipped) const;
  bool combines(Address at) const;
  QpId any_qp(std::int64_t handle) const;
  QpId own_qp() const;
  CqId own_cq() const;
  SrqId own_srq() const;
  std::size_t own_queue(const std::vector<NodeId>& nodes, const std::vector<ObjectInfo>& queues,
                        Type type) const;
  [[noreturn]] void refuse_address(std::int64_t address, std::optional<BufferId> buffer) const;
  [[noreturn]] void refuse_queue(const std::vector<ObjectInfo>& queues, Type type) const;
  [[noreturn]] void bad_input(const std::string& cause) const;

  const Image& image_;
  const Role& role_;
  const ThreadState& state_;
  const Instruction& instruction_;
  const Banks banks_;
};

// "size is -8, but must be at least 0".
std::string out_of_range(std::string_view what, std::int64_t value, std::int64_t least, std::int64_t most);

}  // namespace verbcheck::harness
