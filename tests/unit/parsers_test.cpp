#include <fcntl.h>

#include "core/recipe/cells.hpp"
#include "core/recipe/document.hpp"
#include "core/recipe/recipe.hpp"
#include "core/trial/classify/gpu_monitor.hpp"
#include "core/trial/classify/log_scan.hpp"
#include "support/expression.hpp"
#include "support/files.hpp"
#include "tests/unit/catch.hpp"

namespace aorta {
namespace {

Expression::Operand evaluate_text(const std::string& text) {
  return Expression(text).evaluate([](const Expression::Reference& name) -> Expression::Operand { return name.key; });
}

}  // namespace

TEST_CASE("Expressions follow Python") {
  const std::vector<std::pair<std::string, double>> cases{{"1 + 2 * 3", 7},
                                                          {"-7 // 2", -4},
                                                          {"-7 % 3", 2},
                                                          {"7 / 2", 3.5},
                                                          {"1 < 2 < 2", 0},
                                                          {"not 1 == 2", 1},
                                                          {"0 or 5", 5},
                                                          {"0 and 1 / 0", 0},
                                                          {"1 if 0 else 2 if 1 else 3", 2},
                                                          {"1e-3 * 1_000", 1},
                                                          {"int('0xfF', 16) - 0x1e-1", 224},
                                                          {"len(c['abc']) - 1 - 1", 1},
                                                          {"int('12') + int(2.9)", 14},
                                                          {"math.isnan(float(c['NaN']))", 1},
                                                          {"float('nan') >= 0", 0},
                                                          {"c['a'] == \"a\"", 1}};
  for (const auto& [text, expected] : cases) CHECK(evaluate_text(text) == Expression::Operand(expected));
  for (const char* refused : {"2 ** 3", "'a' in 'b'", "__import__('os')", "1 +", "(1", "a = 1", "[1]", "'x'.y"})
    CHECK_THROWS_AS(Expression(refused), Error);
  for (const char* raising : {"1 / 0", "float('x')", "int('0x', 16)", "int(1, 16)", "'a' < 1", "'a' * 99"})
    CHECK_THROWS_AS(evaluate_text(raising), Error);
}

TEST_CASE("Damaged expressions and recipes give a result or an Error, and nothing worse") {
  Dice dice(3);
  const std::vector<std::pair<const char*, std::string>> recipes{
      {"r.yaml",
       "schema_version: 1\nparams: &p {n: [1, 2]}\nenv_axis: {<<: *p}\ncommand: [a, '{n}']\nfilter: {dispatch: "
       "'1:3'}\n"},
      {"r.toml",
       "schema_version = 1\ncommand = ['a']\n[params]\nn = [1.50, 2]\n[[gates]]\nmetric = 'a'\nmax_regression = "
       "'3%'\n"},
      {"r.json", R"j({"schema_version": 1, "cells": [{"name": "a", "env": {"A": null}}], "metrics": {"m": "(x)"}})j"}};
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    try {
      const auto& [name, text] = recipes[dice.below(recipes.size())];
      const auto root = parse_document(dice.mutated(text), name);
      read_recipe(root);
      accepted += plan_cells(root).empty() ? 0 : 1;
      REQUIRE(parse_document(to_yaml(root), "again.yaml").to_value() == root.to_value());
      evaluate_text(dice.mutated("float(c['1.5']) > 1 and not (2 // 3 if len('a') else -4e1)"));
    } catch (const Error&) {
      continue;
    }
  }
  CHECK(accepted > 30);
}

TEST_CASE("A log search finds every match, with its line, wherever the blocks fall") {
  Dice dice(4);
  const ScratchFolder scratch;
  std::vector<std::string> expected;
  for (const std::string name : {"stdout", "stderr"}) {
    std::string text;
    for (std::size_t line = 1; text.size() < 2'200'000; ++line) {
      text.append(dice.below(700), '.').append(text_of("<{}:{}>\n", name, line));
      expected.push_back(text_of("{}:{}", name, line));
    }
    write_file(path_join(scratch.path(), name), text);
  }
  const auto out = open_file(scratch.path() + "/stdout", O_RDONLY);
  const auto err = open_file(scratch.path() + "/stderr", O_RDONLY);
  const Regex regex(R"(<(\w+:\d+)>)");
  const Regex anchored(R"(^\.*<stdout:2>|stdout:\d+>$)");
  std::vector<std::string> found;
  std::vector<LogSearch> searches{{&regex,
                                   [&](const Regex::Match& match, const LogSearch::Locate& locate) {
                                     found.emplace_back(match.groups[1].value_or(""));
                                     if (found.size() % 97 == 0)
                                       CHECK(text_of("{}:{}", locate().file, locate().number) == found.back());
                                     return true;
                                   }},
                                  {&anchored, [&](const Regex::Match&, const LogSearch::Locate&) {
                                     return !found.emplace_back("anchor").empty();
                                   }}};
  scan_logs({out.get(), err.get()}, searches, {});
  CHECK(found == expected);
}

TEST_CASE("amd-smi's table is summed over GPUs") {
  const auto reading =
      parse_gpu_reading("a notice\ngpu,gfx,gfx_clk,vram_used,vram_total\n0,3 %,,283 MB,196300\n1,97,2100,1.5 GB,N/A\n");
  CHECK(reading.vram_mib == 283 + 1536);
  CHECK(reading.busiest_percent == 97);
}

}  // namespace aorta
