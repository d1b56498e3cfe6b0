// An LWLock's variable as its contract: a watcher blocks on one word, which mirrors the variable
// and whether the lock is held.
#include "primitives/lwlock_var_forms.h"

namespace pg {
namespace {

class AbstractLWLockVar final : public LWLockVarForm {
 public:
  void Initialize(LWLockWithVar& lock, const std::string& name) const override {
    refuse_abstract_variant(lock.options != LWLockVarOptions{}, "LWLock");
    lock.watched.emplace(name + ".watched", Watched{}, [](Watched now) {
      return now.held ? text("held at ", LWLockValueName{now.value}) : "free";
    });
    lock.watched->stands_for(name);
  }

  void Acquire(const LWLockWithVar& lock, Site site) const override {
    LWLockAcquire(lock.lock, LW_EXCLUSIVE, site);
    const auto hold = [](Watched old) { return Watched{true, old.value}; };
    forget([&] { lock.watched->update(hold, kRelaxed, {"update", site}); }, site);
  }

  void AcquireWithVar(const LWLockWithVar& /*lock*/, LWLockValue /*val*/, AcquireStore /*how*/,
                      Site site) const override {
    core::misuse([] { return text("only a real LWLock has this routine"); }, site);
  }

  void UpdateVar(const LWLockWithVar& lock, LWLockValue val, Site site) const override {
    Publish(lock, {true, val}, site);
  }

  void ReleaseClearVar(const LWLockWithVar& lock, LWLockValue val, Site site) const override {
    Publish(lock, {false, val}, site);
    LWLockRelease(lock.lock);
  }

  // As in the real form, the first look reads the lock and its variable apart, and acquires
  // nothing.
  [[nodiscard]] std::optional<LWLockValue> WaitForVar(const LWLockWithVar& lock, LWLockValue oldval,
                                                      Site site) const override {
    if (!pg::IsLWLockHeld(lock, site)) return std::nullopt;
    if (const LWLockValue value = pg_atomic_read(lock.value, site); value != oldval) return value;
    Watched now;
    lock.lock.abstract()->watching([&] {
      now = lock.watched->spin_until(
          [&](Watched seen) { return !seen.held || seen.value != oldval; }, kRelaxed, site);
    });
    return now.held ? std::optional(now.value) : std::nullopt;
  }

  [[nodiscard]] bool IsLWLockHeld(const LWLockWithVar& lock, Site site) const override {
    return lock.watched->load(kRelaxed, site).held;
  }

 private:
  using Watched = LWLockWithVar::Watched;

  static constexpr auto kRelaxed = std::memory_order_relaxed;

  static void Publish(const LWLockWithVar& lock, Watched now, Site site) {
    pg_write_barrier(site);
    pg_atomic_write(lock.value, now.value, site);
    lock.watched->store(now, kRelaxed, site);
  }
};

}  // namespace

const LWLockVarForm& abstract_lwlock_var() {
  static constexpr AbstractLWLockVar kForm;
  return kForm;
}

}  // namespace pg
