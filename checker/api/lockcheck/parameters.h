// A model's parameters: what it declares, and the values that one run has.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace lockcheck {

using ParameterValue = std::variant<int, bool, std::string>;

// The user's values do not fit the model. This is bad input, not a broken model.
class ParameterError : public std::runtime_error {
 public:
  ParameterError(std::string parameter, const std::string& problem)
      : std::runtime_error(problem), parameter_(std::move(parameter)) {}
  [[nodiscard]] const std::string& parameter() const { return parameter_; }

 private:
  std::string parameter_;
};

template <class Value, std::size_t Count>
class ChoiceParameter;

class Parameters {
 public:
  using Entries = std::vector<std::pair<std::string, ParameterValue>>;

  Parameters() = default;
  Parameters(std::initializer_list<Entries::value_type> entries) : entries_(entries) {}

  [[nodiscard]] int integer(std::string_view name) const;
  [[nodiscard]] bool flag(std::string_view name) const;
  [[nodiscard]] const std::string& choice(std::string_view name) const;

  // The value that Parameter::one_of paired with this run's word.
  template <class Value, std::size_t Count>
  [[nodiscard]] Value choice(const ChoiceParameter<Value, Count>& declared) const {
    return declared.values_[index_among(declared.name_, declared.words_)];
  }

  // A choice as the enumerator whose number is its word's place in `order`. Nothing checks that the
  // enum is in that order, so prefer Parameter::one_of.
  template <class Enum>
  [[nodiscard]] Enum choice(std::string_view name,
                            std::initializer_list<std::string_view> order) const {
    return static_cast<Enum>(place_among(name, order));
  }

  [[nodiscard]] const ParameterValue* find(std::string_view name) const;
  [[nodiscard]] const Entries& entries() const { return entries_; }
  void set(std::string_view name, ParameterValue value);

 private:
  [[nodiscard]] int place_among(std::string_view name,
                                std::initializer_list<std::string_view> order) const;
  [[nodiscard]] std::size_t index_among(std::string_view name,
                                        std::span<const std::string_view> words) const;

  Entries entries_;
};

struct Parameter {
  static Parameter integer(std::string name, int fallback, int least, int most, std::string help);
  static Parameter flag(std::string name, bool fallback, std::string help);
  // The first choice is the default.
  static Parameter choice(std::string name, std::vector<std::string> choices, std::string help);

  // A choice with a value for each word. The first is the default. Keep the result in a constant,
  // list that among the model's parameters, and read it with params.choice(kWake):
  //   constexpr auto kWake = Parameter::one_of<Wake>(
  //       "wake", {{"broadcast", Wake::broadcast}, {"signal", Wake::signal}}, "what follows");
  template <class Value, std::size_t Count>
  static constexpr ChoiceParameter<Value, Count> one_of(
      std::string_view name, const std::pair<std::string_view, Value> (&choices)[Count],
      std::string_view help) {
    return {name, choices, help};
  }

  // Makes the default follow from the parameters declared before this one. `rule` says how.
  [[nodiscard]] Parameter defaulting_to(
      std::string rule, std::function<ParameterValue(const Parameters&)> derive) const;

  // A choice that promises more than a compiler gives. Under arm, arm-llsc and power, `compiled`
  // takes its place, and the result says so.
  [[nodiscard]] Parameter on_processors(std::string promised, std::string compiled) const;

  std::string name;
  std::string help;
  ParameterValue fallback;  // it also gives the type
  int least = 0;
  int most = 0;
  std::vector<std::string> choices;
  std::string default_rule;
  std::function<ParameterValue(const Parameters&)> derive_default;
  std::string promised;
  std::string compiled;

 private:
  template <class Value, std::size_t Count>
  friend class ChoiceParameter;

  static Parameter of_distinct_words(std::string_view name, std::span<const std::string_view> words,
                                     std::string_view help);
};

// What Parameter::one_of gives. It borrows its texts, so make it from string literals.
template <class Value, std::size_t Count>
class ChoiceParameter {
 public:
  [[nodiscard]] constexpr std::string_view name() const { return name_; }

  // Throws ModelError if a word is listed twice.
  [[nodiscard]] Parameter parameter() const {
    return Parameter::of_distinct_words(name_, words_, help_);
  }
  operator Parameter() const { return parameter(); }  // NOLINT(google-explicit-constructor)

  // Another parameter with the same words and values.
  [[nodiscard]] constexpr ChoiceParameter renamed(std::string_view name,
                                                  std::string_view help) const {
    ChoiceParameter other = *this;
    other.name_ = name;
    other.help_ = help;
    return other;
  }

  // For a default that is worked out. With no such value it is empty, which no run accepts.
  [[nodiscard]] std::string word_for(Value value) const {
    for (std::size_t at = 0; at < Count; ++at) {
      if (values_[at] == value) return std::string(words_[at]);
    }
    return {};
  }

 private:
  friend struct Parameter;
  friend class Parameters;

  constexpr ChoiceParameter(std::string_view name,
                            const std::pair<std::string_view, Value> (&choices)[Count],
                            std::string_view help)
      : name_(name), help_(help) {
    for (std::size_t at = 0; at < Count; ++at) {
      words_[at] = choices[at].first;
      values_[at] = choices[at].second;
    }
  }

  std::string_view name_;
  std::string_view help_;
  std::array<std::string_view, Count> words_{};
  std::array<Value, Count> values_{};
};

// Every declared parameter, in order, with `given` in place of the defaults. Throws
// ParameterError for an unknown name, a wrong type or a value out of range.
Parameters resolve_parameters(const std::vector<Parameter>& declared, const Parameters& given);

}  // namespace lockcheck
