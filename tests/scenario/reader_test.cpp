// The scenario reader, on files as people type and save them.
#include <doctest/doctest.h>

#include <random>
#include <string>
#include <tuple>

#include "questions/scenario/scenario.h"
#include "support/json_document.h"
#include "support/unicode.h"

namespace lockcheck {
namespace {

constexpr std::string_view kClean = R"({
  "description": "caf\u00e9 // no comment, ]",
  "model": "fixture/counter",
  "params": { "threads": 3, "atomic": false, "mood": "picky" },
  "memory_model": ["tso", "rc11"],
  "expect": "lost-update",
  "must_reach": ["second"],
  "expect_measures": { "seen": 2 }
})";

Scenario read(std::string_view bytes) {
  const ScenarioFile file = parse_scenario_file(decode_text(bytes, "f"), "f");
  return bind_scenario(file, load_model_of(file));
}

std::string changed(std::string_view from, std::string_view to) {
  std::string text(kClean);
  REQUIRE(text.find(from) != std::string::npos);
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string widened(std::string_view ascii, std::size_t width, bool big_endian) {
  std::string bytes;
  for (const char letter : ascii) {
    const std::string zeros(width - 1, '\0');
    bytes += big_endian ? zeros + letter : letter + zeros;
  }
  return bytes;
}

void check_is_clean(const Scenario& scenario) {
  CHECK(scenario.description == "caf\u00e9 // no comment, ]");
  CHECK(scenario.model->name == "fixture/counter");
  CHECK(scenario.params.entries() ==
        Parameters::Entries{{"threads", 3}, {"atomic", false}, {"mood", std::string("picky")}});
  CHECK(scenario.memory_models == std::vector{MemoryModel::tso, MemoryModel::rc11});
  CHECK(scenario.expect == "lost-update");
  CHECK(scenario.must_reach == std::vector<std::string>{"second"});
  CHECK(scenario.expect_measures.at("seen") == 2);
}

std::string error_in(std::string_view bytes) {
  try {
    read(bytes);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

TEST_CASE("only the model is required") {
  const Scenario scenario = read(R"({"model": "fixture/counter"})");
  CHECK(scenario.expect == "verified");
  CHECK(scenario.memory_models == std::vector{MemoryModel::sc});
  CHECK(scenario.params.entries().empty());
}

TEST_CASE("a file means the same however it is saved or typed") {
  const std::string clean(kClean);
  for (const std::string& bytes : {
           clean,
           "\xEF\xBB\xBF" + clean,
           "\xFF\xFE" + widened(clean, 2, false),
           "\xFE\xFF" + widened(clean, 2, true),
           widened(clean, 2, false),
           widened(clean, 2, true),
           widened(clean, 4, false),
           widened(clean, 4, true),
           changed("\\u00e9", "\xC3\xA9"),
           changed("\\u00e9", "\xE9"),
           changed("\n", "\r\n"),
           changed("\n", " // \"a\", ]\r"),
           changed("\n", " # it's {\n"),
           changed(": ", "/* * \" */:\xC2\xA0"),
           changed(" }", ", /* last */ }"),
           changed("\"]", "\",]"),
           changed("\"model\"", "\" Model \""),
           changed("fixture/counter", "Fixture/COUNTER"),
           changed("threads\": 3", "Threads\": \"3\""),
           changed(": 3", ": 3.0"),
           changed("false", "\"No\""),
           changed("picky", "PICKY"),
           changed("tso", "x86"),
           changed("\"rc11\"", R"("RC11", "rc11")"),
           changed("[\"second\"]", "\"Second\""),
           changed("{\n", R"({"$schema": "scenario.schema.json",)"),
       }) {
    CAPTURE(bytes);
    check_is_clean(read(bytes));
  }
}

TEST_CASE("an error has its place, its cause and the nearest name") {
  const std::tuple<std::string, std::string, std::string> cases[] = {
      {"\"params\"", "\"param\"", R"(f:4:3: unknown key "param"; did you mean "params"?)"},
      {"counter", "countr", R"(f:3:12: unknown model "fixture/countr"; did you mean "fixture/c)"},
      {"threads", "treads", R"(f:4:15: unknown parameter "treads"; did you mean "threads"?)"},
      {": 3", ": 5", "f:4:26: threads must be a whole number from 1 to 4, not 5"},
      {": 3", ": 2.5", "f:4:26: threads must be a whole number"},
      {": 3", ": \"1.000\"", "f:4:26: threads must be a whole number"},
      {": 3", ": 4294967299", "f:4:26: threads must be a whole number"},
      {": 3", ": 1e999", "f:4:26: number overflow"},
      {": 3", ": null", "f:4:26: threads must be one value, not null"},
      {": 3", ": [3]", "f:4:26: threads must be one value, not a list"},
      {"false", "2", "f:4:39: atomic must be true or false"},
      {"false", "False", "f:4:39: this is not JSON"},
      {"picky", "pick", R"(f:4:54: mood must be one of easy, picky, not "pick"; did you mean "p)"},
      {"rc11", "alpha", R"(f:5:27: unknown memory model "alpha")"},
      {R"(["tso", "rc11"])", "[]", "f:5:19: memory_model is an empty list"},
      {"lost-update", "verify", R"(f:6:13: unknown violation kind "verify"; did you mean "verif)"},
      {"second", "secnd", R"(f:7:18: unknown path label "secnd"; did you mean "second"?)"},
      {"seen", "sen", R"(f:8:24: unknown measure "sen"; did you mean "seen"?)"},
      {": 2", ": \"two\"", "f:8:32: seen must be a whole number"},
      {"\"must_reach\"", "\"Expect\"", R"(f:7:3: duplicate key "expect"; it is also on line 6)"},
      {"\"mood\"", "\"threads\"", R"(f:4:46: duplicate key "threads")"},
      {"\"model\"", "\"$schema\"", R"(f:1:1: a scenario needs a "model")"},
      {"counter\",", "counter\"", "f:4:3: syntax error"},
      {"counter\",", "counter,", "f:3:12: this string has no closing quote"},
      {"\"expect\"", "\u201Cexpect\u201D", "f:6:3: JSON needs straight double quotes"},
      {"[\"second\"]", "[,]", "f:7:18: syntax error"},
      {"\"picky\"", "\"pi\tcky\"", "f:4:54: write a tab in a string as \\t"},
      {"\"picky\"", R"("\udc00")", "f:4:54: this string has half a character"},
      {"\"mood\"", "mood", "f:4:46: this is not JSON: put mood in double quotes"},
      {"\n}", "\n", "f:9:1: syntax error at the end of the file"},
      {"\n}", "\n} {}", "f:9:3: syntax error"},
      {"\n}", "\n} /*", "f:9:3: this comment is never closed"},
      {"\\u00e9 // no comment, ]\"", "\u00e9\" 1", "f:2:25: syntax error"},
  };
  for (const auto& [from, to, expected] : cases) {
    CHECK(error_in(changed(from, to)).substr(0, expected.size()) == expected);
  }
}

TEST_CASE("what is no scenario at all is refused") {
  CHECK(error_in(" // nothing\n") == "f:1:1: the file holds no JSON value");
  CHECK(error_in("```json\n{}\n```").starts_with("f:1:1: this is a Markdown fence"));
  CHECK(error_in("[]") == "f:1:1: a scenario must be an object, not a list");
  CHECK(error_in(std::string(100000, '[')) == "f:1:33: nesting is over the limit of 32");
  CHECK(error_in("\xFF\xFE{").starts_with("f: this is not text"));
  CHECK_THROWS_WITH_AS(read_scenario_file("/dev/zero"),
                       "/dev/zero: the file is over the limit of 1048576 bytes", InputError);
}

TEST_CASE("a file that is cut short is never read as a shorter scenario") {
  for (std::size_t size = 0; size < kClean.size(); ++size) {
    CHECK_THROWS_AS(read(kClean.substr(0, size)), InputError);
  }
}

TEST_CASE("damage gives a scenario or an error with the file's name, and nothing worse") {
  constexpr std::string_view kLetters = "{}[],:\"\\/*#\n\r 01e-.t\xC2\xFF";
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string text(kClean);
    for (auto edits = 1 + random() % 4; edits > 0; --edits) {
      text.replace(random() % text.size(), random() % 3, 1, kLetters[random() % kLetters.size()]);
    }
    const std::string error = error_in(text);
    CAPTURE(text);
    CHECK((error == "no error" || error.starts_with("f:")));
  }
}

}  // namespace
}  // namespace lockcheck
