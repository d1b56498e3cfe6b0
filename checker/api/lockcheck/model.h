// The one header that a model includes.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "lockcheck/control.h"
#include "lockcheck/locks.h"
#include "lockcheck/memory.h"
#include "lockcheck/parameters.h"
#include "lockcheck/properties.h"
#include "lockcheck/threads.h"

namespace lockcheck {

// Things that are numbered from 0, such as pages. An object belongs to page 2 if "page 2" is in its
// name.
struct Series {
  // The objects whose names contain `name_part` keep a number of the series in that byte.
  struct Holder {
    std::string name_part;
    int byte = 0;
  };

  std::string word;  // "page"
  int count = 0;
  std::string choice{};  // the label of each choose() that picks one
  std::vector<Holder> holders{};
};

// By the word of a series: each one's new number. A series that is not named stays as it is.
using Renumbering = std::map<std::string, std::vector<int>>;

// Builds one instance of a model. Shared objects can be made only while this is in use.
class Setup {
 public:
  virtual ~Setup() = default;

  [[nodiscard]] virtual const Parameters& params() const = 0;

  // Makes an object that lives as long as the model. Threads see it as const.
  template <class T, class... Arguments>
  const T& make(Arguments&&... arguments) {
    auto object = std::make_shared<const T>(std::forward<Arguments>(arguments)...);
    keep(object);
    return *object;
  }

  template <class Body>
  void thread(std::string name, Body body) {
    add_threads({std::move(name)}, unchanging(std::move(body)));
  }

  // `count` threads that run the same code, named "backend 0", "backend 1" and so on.
  template <class Body>
  void threads(const std::string& name, int count, Body body) {
    std::vector<std::string> names;
    names.reserve(static_cast<std::size_t>(count));
    for (int index = 0; index < count; ++index) names.push_back(text(name, " ", index));
    add_threads(std::move(names), unchanging(std::move(body)));
  }

  // A check peek()s at shared objects and calls require(). This one runs whenever every thread is
  // at idle(), has ended, or rests.
  virtual void when_idle(std::function<void()> check) = 0;

  // This one runs when every thread has ended or rests.
  virtual void at_end(std::function<void()> check) = 0;

  // Something that a verdict on this instance rests on. The result lists it.
  virtual void assume(std::string assumption) = 0;
  // The same, for what only a verdict under tso or rc11 rests on.
  virtual void assume_under_weak_memory(std::string assumption) { assume(std::move(assumption)); }

  // A hint that the threads act alike under each of these renumberings, wherever they start from.
  // It is checked, so a wrong one changes no verdict.
  virtual void allow_renumbering(const std::vector<Series>& /*series*/,
                                 const std::vector<Renumbering>& /*renumberings*/) {}

 private:
  template <class Body>
  static std::function<void()> unchanging(Body body) {
    static_assert(std::is_invocable_v<const Body&>,
                  "a thread's body takes no arguments and is not mutable: use a local<T>");
    return body;
  }

  virtual void keep(std::shared_ptr<const void> object) = 0;
  virtual void add_threads(std::vector<std::string> names, std::function<void()> body) = 0;
};

struct Term {
  std::string name;
  std::string meaning;
};

struct ModelDefinition {
  std::string name{};
  std::string summary{};
  std::vector<Parameter> parameters{};
  std::vector<Term> properties{};  // the kinds that require() may name
  std::vector<Term> paths{};       // what reached() may name
  std::vector<Term> measures{};    // what measure() may name
  std::function<void(Setup&)> setup{};
};

// The kinds that any model can end in, without declaring them.
const std::vector<Term>& built_in_properties();

// A constant of this type, at namespace scope, makes a model known by its name.
struct Registration {
  explicit Registration(ModelDefinition (*define)(), Site site = Site::current()) noexcept;
};

// Sorted by name. A definition stays where it is when more are registered.
std::vector<const ModelDefinition*> registered_models();

}  // namespace lockcheck
