#include <fmt/core.h>

#include "harness/compiler/step.hpp"
#include "harness/constants.hpp"

namespace verbcheck::harness {
namespace {

using files::YamlNode;

constexpr std::pair<std::string_view, SendFlag> flag_keys[] = {
    {"signaled", SendFlag::signaled},      {"fence", SendFlag::fence},
    {"inline", SendFlag::inline_data},     {"solicited", SendFlag::solicited},
    {"ordered", SendFlag::last_line_last}, {"after_earlier", SendFlag::after_earlier}};

constexpr std::pair<std::string_view, post::Input> plain_keys[] = {
    {"id", post::id},           {"value", post::value},    {"lkey", post::local_key},
    {"rkey", post::remote_key}, {"add", post::operand},    {"swap", post::operand},
    {"expect", post::expected}, {"key", post::remote_key}, {"invalidate", post::remote_key}};

constexpr std::pair<std::string_view, Given> noted_keys[] = {
    {"local", Given::local},           {"value", Given::value},      {"imm", Given::immediate},
    {"lkey", Given::local_key},        {"gather", Given::gather},    {"rkey", Given::remote_key},
    {"to", Given::destination},        {"ok", Given::may_fail},      {"key", Given::remote_key},
    {"invalidate", Given::remote_key}, {"window", Given::remote_key}};

// Evaluates the keys of a post in the order in which they are written.
class PostCompiler {
 public:
  PostCompiler(Step& step, Value queue) : step_(step), builder_(step.builder), queue_(std::move(queue)) {
    instruction.extra = builder_.position();
    instruction.queues = queue_.family;
    inputs[post::queue] = queue_.term;
    for (const auto& [key, given] : noted_keys) {
      if (step.has(key)) instruction.given.add(given);
    }
    EnumSet<SendFlag> flags;
    flags.set(SendFlag::signaled, !step.has("signaled"));
    flags.set(SendFlag::immediate, step.has("imm"));
    flags.set(SendFlag::invalidate, step.has("invalidate"));
    inputs[post::flags] = flags.bits();
  }

  void evaluate(std::optional<Opcode> opcode) {
    refuse_conflicts();
    for (const auto& [key, value] : step_.operand().entries()) evaluate_key(key.text(), value);
    if (step_.has("size")) return;
    if (step_.has("value") || (opcode && is_atomic(*opcode))) {
      inputs[post::size] = word_size;
    } else if (step_.has("local")) {
      inputs[post::size] = step_.size_or_whole(local_, step_.expr("local"));
    }
  }

  Instruction instruction;
  std::array<Term, post::input_count> inputs;

 private:
  void refuse_conflicts() const {
    constexpr std::pair<std::string_view, std::string_view> conflicts[] = {
        {"local", "value"}, {"local", "gather"}, {"value", "gather"},
        {"gather", "size"}, {"qp", "srq"},       {"imm", "invalidate"}};
    for (const auto& [first, second] : conflicts) {
      if (step_.has(first) && step_.has(second)) {
        step_.get(second).fail(fmt::format("a post takes '{}' or '{}', but not both", first, second));
      }
    }
    if (step_.has("lkey") && !step_.has("local")) step_.get("lkey").fail("'lkey' needs 'local'");
  }

  void evaluate_key(std::string_view key, const YamlNode& node) {
    Evaluator& evaluator = step_.evaluator;
    if (key == "local") {
      local_ = evaluator.local_address(step_.expr(key));
      inputs[post::local] = local_.term;
      inputs[post::local_base] = local_.base;
    } else if (key == "remote") {
      const Value remote = evaluator.remote_address(step_.expr(key), queue_);
      inputs[post::remote] = remote.term;
      inputs[post::remote_base] = remote.base;
      instruction.targets = remote.family;
    } else if (key == "size") {
      inputs[post::size] = size();
    } else if (key == "imm") {
      inputs[post::immediate] = step_.value_or(key, 0);
      builder_.require(inputs[post::immediate], INT32_MIN, UINT32_MAX, "imm, which has 32 bits,",
                       step_.expr(key));
    } else if (key == "to") {
      inputs[post::destination] = evaluator.typed(step_.expr(key), Type::qp).term;
    } else if (key == "window") {
      inputs[post::remote_key] =
          builder_.emit_for_value({.op = Op::next_window_key}, {step_.value_or(key, 0)});
    } else if (key == "gather") {
      std::uint64_t entries = 0;
      for (const YamlNode& entry : node.one_or_more()) entries += gather(gather_form().read(entry));
      std::uint32_t& most = step_.world.layout().most_gather_entries;
      if (builder_.is_active()) most = std::clamp<std::uint64_t>(entries, most, unlimited);
    }
    for (const auto& [plain, input] : plain_keys) {
      if (key == plain) inputs[input] = step_.value_or(key, 0);
    }
    for (const auto& [name, flag] : flag_keys) {
      if (key == name) add_flag(flag, step_.truth_or(key, 0));
    }
  }

  Term size() {
    if (step_.has("local")) return step_.bounded_or("size", 0, 0);
    if (step_.has("value")) return step_.bounded_or("size", 0, 0, word_size);
    if (!step_.value_or("size", 0).is(0)) step_.get("size").fail("'size' needs 'local' or 'value'");
    return 0;
  }

  void add_flag(SendFlag flag, const Term& is_set) {
    const Term bit = builder_.binary(Operator::shift_left, is_set, static_cast<std::int64_t>(flag));
    inputs[post::flags] = builder_.binary(Operator::bit_or, inputs[post::flags], bit);
    if (flag >= SendFlag::last_line_last && builder_.is_active() && !is_set.is(0)) {
      step_.world.use(Feature::dma_ordering, builder_.site);
    }
  }

  // Returns the most entries that it can add.
  std::uint32_t gather(const files::YamlFields& entry) {
    const auto count = entry.optional("count");
    const auto index = entry.optional("as");
    if (index && !count) index->fail("'as' needs a 'count'");
    const Term times = count ? step_.evaluator.amount(step_.world.parse(*count)) : 1;
    step_.repeat(times, index ? step_.target(*index) : std::vector<Term>{}, [&] { push_segment(entry); });
    if (!times.is_constant()) return unlimited;
    std::int64_t most = 0;
    for (std::size_t i = 0; i < times.lanes.size(); ++i) most = std::max(most, times.lanes[i]);
    return std::min<std::int64_t>(most, unlimited);
  }

  void push_segment(const files::YamlFields& entry) {
    Evaluator& evaluator = step_.evaluator;
    const Expr& place = step_.world.parse(entry.required("at"));
    const Value at = evaluator.local_address(place);
    const Term size =
        at.is_whole && !entry.has("size")
            ? evaluator.size_of(at, place)
            : evaluator.bounded(step_.world.parse(entry.required("size")), "size", 0, INT64_MAX);
    const auto key = entry.optional("lkey");
    Instruction push{.op = Op::push_segment, .given = {Given::local}};
    push.given.set(Given::local_key, key.has_value());
    builder_.emit(push,
                  {0, 0, at.term, at.base, size, key ? evaluator.value(step_.world.parse(*key)).term : 0});
  }

  Step& step_;
  Builder& builder_;
  Value queue_;
  Value local_;
};

void require_keys(const Step& step, Opcode opcode) {
  const bool has_data = step.has("local") || step.has("value") || step.has("gather");
  if (opcode == Opcode::bind) step.get("window");
  if (opcode == Opcode::invalidate) step.get("key");
  if (opcode != Opcode::send && !is_local(opcode) && (has_data || opcode != Opcode::write))
    step.get("remote");
  if (is_atomic(opcode) || (opcode == Opcode::read && !has_data)) step.get("local");
  if (opcode == Opcode::fetch_add) step.get("add");
  if (opcode == Opcode::compare_swap) {
    step.get("expect");
    step.get("swap");
  }
  for (const std::string_view key : {"qp", "ok"}) {
    if (step.context.chain_qp != nullptr && step.has(key)) {
      step.get(key).fail(fmt::format("a request in a chain takes no '{}'", key));
    }
  }
}

Rights window_rights(const Step& step) {
  constexpr Rights remote{Right::remote_write, Right::remote_read, Right::remote_atomic};
  const auto given = step.find("rights");
  if (!given) return remote;
  const Rights rights = Constants(step.world, *step.context.scope).rights(*given);
  if (!remote.has_all(rights)) given->fail("a window gives only remote-write, remote-read and remote-atomic");
  return rights;
}

void compile_request(Step& step, Opcode opcode) {
  require_keys(step, opcode);
  const Value* chain_qp = step.context.chain_qp;
  PostCompiler post(step, chain_qp != nullptr ? *chain_qp : step.evaluator.typed(step.expr("qp"), Type::qp));
  post.evaluate(opcode);
  post.instruction.op = chain_qp != nullptr ? Op::push_request : Op::send;
  post.instruction.mode = mode_of(opcode);
  if (opcode == Opcode::bind) post.inputs[post::operand] = std::int64_t{window_rights(step).bits()};
  if (post.instruction.given.has(Given::remote_key) && !step.has("rkey") && step.builder.is_active())
    step.world.use(Feature::memory_windows, step.builder.site);
  step.builder.emit(post.instruction, post.inputs, step.target("ok"));
  if (opcode == Opcode::bind && step.has("as"))
    step.builder.emit({Op::move}, std::span(&post.inputs[post::remote_key], 1), step.target("as"));
}

void compile_receive(Step& step) {
  const bool is_shared = step.has("srq");
  PostCompiler post(
      step, step.evaluator.typed(step.expr(is_shared ? "srq" : "qp"), is_shared ? Type::srq : Type::qp));
  post.evaluate(std::nullopt);
  if (!post.inputs[post::flags].is(EnumSet{SendFlag::signaled}.bits())) {
    step.key().fail("a receive is always signaled, and never fenced");
  }
  post.instruction.op = Op::receive;
  post.instruction.mode = is_shared;
  step.builder.emit(post.instruction, std::span(post.inputs).first(post::segment_input_count),
                    step.target("ok"));
}

void compile_chain(Step& step) {
  Builder& builder = step.builder;
  // The steps inside may set the variables that these come from.
  const auto kept = [&](const Term& term) { return term.is_constant() ? term : builder.copy(term); };
  Value qp = step.evaluator.typed(step.expr(), Type::qp);
  qp.term = kept(qp.term);
  const Term from = kept(step.bounded_or("from", 0, 0));

  Instruction chain{.op = Op::chain, .extra = builder.position()};
  chain.given.set(Given::may_fail, step.has("accepted"));
  Context inner = step.inner();
  inner.chain_qp = &qp;
  inner.call_around_chain = inner.call;
  inner.breaks = nullptr;
  compile_steps(inner, step.get("do"));
  builder.emit(chain, std::array{qp.term, from}, step.target("accepted"));
}

std::vector<Field> joined(std::initializer_list<std::vector<Field>> parts) {
  std::vector<Field> fields;
  for (const std::vector<Field>& part : parts) fields.insert(fields.end(), part.begin(), part.end());
  return fields;
}

}  // namespace

const Form& gather_form() {
  static const Form form{"a gather entry",
                         {{"at", "expression", "Its address"},
                          {"size", "expression", "Bytes; by default the whole buffer"},
                          {"lkey", "expression", "A key from register"},
                          {"count", "expression", "It stands for this many entries"},
                          {"as", "variable", "Counts them from 0"}}};
  return form;
}

std::vector<Verb> post_verbs() {
  const std::vector<Field> any = {
      {"qp", "expression", "The queue pair"},
      {"local", "expression", "An address on the thread's node"},
      {"size", "expression", "Bytes"},
      {"lkey", "expression", "A key for local, from register"},
      {"id", "expression", "Comes back in the completion"},
      {"ok", "variable", "Set to 1, or to 0 where the queue is full"},
      {"signaled", "expression", "Whether success gives a completion (true)"},
      {"fence", "expression", "Wait for the results of earlier READs and atomics"}};
  const std::vector<Field> gather = {{"gather", "list of a gather entry", "Pieces, in place of local"}};
  const std::vector<Field> request = {
      {"ordered", "expression", "For DMA engines: store the last line last"},
      {"after_earlier", "expression", "For DMA engines: store only after all earlier requests"}};
  const std::vector<Field> remote = {{"remote", "expression", "An address on the peer"},
                                     {"rkey", "expression", "A key for remote, from register"}};
  const std::vector<Field> message = {
      {"value", "expression", "Inline data, in place of local"},
      {"imm", "expression", "32 bits of immediate data"},
      {"inline", "expression", "Copy the data at the post"},
      {"solicited", "expression", "Wake a receiver armed for solicited entries"}};
  const auto verb = [](Opcode opcode, std::string_view help, std::vector<Field> arguments) {
    const auto compile = [](Step& step) {
      compile_request(step, named<Opcode>(step.verb().name).value_or(Opcode{}));
    };
    return Verb{name_of(opcode), help, compile, {}, std::move(arguments), {}, false, true};
  };
  Verb bind = verb(Opcode::bind, "Post a request that binds a memory window to a range",
                   joined({any,
                           {{"window", "expression", "From allocate_window"},
                            {"rights", "list of text", "What peers may do there (all)", spellings(Right{})},
                            {"as", "variable", "Gets the window's new key"}}}));
  bind.fits_in_chain = false;
  std::vector<Field> invalidation = joined({any, {{"key", "expression", "The key of a window of type 2"}}});
  std::erase_if(invalidation, [](const Field& field) {
    return field.key == "local" || field.key == "size" || field.key == "lkey";
  });
  return {
      bind,
      verb(Opcode::invalidate, "Post a request that invalidates a window's key on this node", invalidation),
      verb(Opcode::write, "Post a WRITE", joined({any, gather, request, remote, message})),
      verb(Opcode::send, "Post a SEND",
           joined({any,
                   gather,
                   request,
                   message,
                   {{"to", "expression", "For UD: the queue pair to send to"},
                    {"invalidate", "expression", "The key of a window that the receiver invalidates"}}})),
      verb(Opcode::read, "Post a READ", joined({any, gather, request, remote})),
      verb(Opcode::fetch_add, "Post an atomic add",
           joined({any, request, remote, {{"add", "expression", "What to add"}}})),
      verb(Opcode::compare_swap, "Post an atomic compare-and-swap",
           joined({any,
                   request,
                   remote,
                   {{"expect", "expression", "What the word must hold"},
                    {"swap", "expression", "What to store"}}})),
      {"recv",
       "Post a receive",
       compile_receive,
       {},
       joined({any, gather, {{"srq", "expression", "A shared receive queue, in place of qp"}}})},
      {"chain",
       "Post several requests to this queue pair in one call",
       compile_chain,
       "expression",
       {},
       {{"do", "steps", "Its requests"},
        {"from", "expression", "Leave out this many at the start"},
        {"accepted", "variable", "Set to how many were taken"}}},
  };
}

}  // namespace verbcheck::harness
