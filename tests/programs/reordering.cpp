// Programs in which loads are followed by stores, with and without something between them.
#include "programs/dice.h"
#include "programs/random_program.h"

namespace lockcheck::oracle {
namespace {

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : dice_(seed), program_{.seed = seed} {}

  RandomProgram make() && {
    const int threads = dice_.one_in(4) ? 3 : 2;
    atomics_ = threads == 3 || dice_.one_in(2) ? 3 : 2;
    for (int thread = 0; thread < threads; ++thread) {
      std::vector<Statement> body;
      if (!dice_.one_in(5))
        body.push_back(dice_.one_in(6) ? any(true) : access(Step::load, thread));
      for (int left = dice_.below(threads == 2 ? 4 : 2); left > 0; --left)
        body.push_back(any(true));
      if (!dice_.one_in(5))
        body.push_back(
            access(dice_.one_in(4) ? Step::store_last : Step::store, (thread + 1) % threads));
      if (body.empty() || dice_.one_in(4)) body.push_back(any(false));
      program_.groups.push_back({.digest = Digest::variable, .body = std::move(body)});
    }
    return std::move(program_);
  }

 private:
  using enum std::memory_order;

  Statement access(Step step, int object) {
    Statement made{.step = step, .object = object % atomics_, .value = 1 + dice_.below(2)};
    if (dice_.one_in(step == Step::load || step == Step::store ? 5 : 2))
      made.order = order_for(step);
    if (step == Step::strong_cas || step == Step::retry) {
      made.value = dice_.below(2);
      made.failure = made.order == acq_rel ? acquire : made.order == release ? relaxed : made.order;
    }
    return made;
  }

  std::memory_order order_for(Step step) {
    if (step == Step::load || step == Step::spin || step == Step::await)
      return dice_.among({acquire, seq_cst});
    if (step == Step::store || step == Step::store_last) return dice_.among({release, seq_cst});
    return dice_.among({acquire, release, acq_rel, seq_cst, seq_cst});
  }

  Statement any(bool may_nest) {
    const Step step = dice_.among(
        {Step::load,       Step::load,       Step::load,     Step::store,      Step::store,
         Step::store_last, Step::store_last, Step::exchange, Step::exchange,   Step::fetch_add,
         Step::strong_cas, Step::fence,      Step::spin,     Step::retry,      Step::await,
         Step::if_equal,   Step::if_unequal, Step::locked,   Step::try_locked, Step::read,
         Step::write,      Step::bounded,    Step::post});
    if (step == Step::fence) return {.step = step, .order = order_for(step)};
    if (step == Step::read || step == Step::write || step == Step::post)
      return dice_.one_in(2) ? any(may_nest) : Statement{.step = step, .value = 1};
    if (step < Step::if_equal) {
      Statement made = access(step, dice_.below(atomics_));
      if (step == Step::spin || step == Step::await) made.value = dice_.below(3);
      return made;
    }
    if (!may_nest) return any(false);
    Statement block{.step = step, .value = dice_.below(2), .body = {any(false)}};
    if (step == Step::locked) block.object = dice_.below(kTryableLock + 1);
    if (step == Step::try_locked) block.object = kTryableLock;
    block.variant = block.object != kSpinlock && dice_.one_in(3);
    return block;
  }

  Dice dice_;
  RandomProgram program_;
  int atomics_ = 2;
};

}  // namespace

RandomProgram reordering_program(std::uint64_t seed) { return Generator(seed).make(); }

}  // namespace lockcheck::oracle
