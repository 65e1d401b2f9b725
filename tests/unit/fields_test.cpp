#include "support/error.hpp"
#include "support/json.hpp"
#include "tests/unit/catch.hpp"

namespace aorta {
namespace {

struct Leaf {
  std::string text;
  std::optional<double> figure;
  std::int64_t count = 0;

  bool operator==(const Leaf&) const = default;
  void fields(Fields& field) {
    field("text", text);
    field("figure", figure);
    field.if_any("count", count);
  }
};

struct Tree {
  LongList<Leaf> leaves;
  NamedList<std::vector<int>> lists;

  void fields(Fields& field) {
    field("leaves", leaves);
    field("lists", lists);
  }
};

}  // namespace

TEST_CASE("Structs survive JSON, however its text is cut into pieces") {
  Dice dice(22);
  for (int round = 0; round < 200; ++round) {
    Tree tree;
    for (auto count = dice.below(5); count > 0; --count) {
      tree.leaves.push_back({dice.text("a\"\\\n\x01\xFF{", 6), std::nullopt,
                             static_cast<std::int64_t>(dice.engine()()) / 2 * static_cast<int>(dice.below(2))});
      if (dice.below(2) == 0) tree.leaves.back().figure = static_cast<double>(dice.below(1000)) / 7;
      tree.lists.push_back({dice.text("ab\"", 3), std::vector<int>(dice.below(3), -1)});
    }
    const auto text = to_json(tree, JsonStyle::bytes);
    std::size_t offset = 0;
    Tree read;
    read_json(
        [&] {
          const auto piece = std::string_view(text).substr(offset, 1 + dice.below(9));
          offset += piece.size();
          return piece;
        },
        slot_of(read));
    REQUIRE((read.leaves == tree.leaves && read.lists == tree.lists));
  }
}

TEST_CASE("Unknown keys are passed over, in any order, and a value of the wrong kind is named") {
  CHECK(parse_json<Leaf>(R"({"count": 2, "later": [{"text": 1}], "text": "a"})") == Leaf{"a", std::nullopt, 2});
  CHECK_THROWS_WITH(parse_json<Leaf>("{\n\"count\": \"2\"}"), "line 2: the value of 'count' is of the wrong kind");
  CHECK_THROWS_AS(parse_json<Tree>(R"({"lists": []})"), Error);
}

TEST_CASE("A long list is written from its producer and read into its consumer, and an outline leaves it out") {
  Tree tree;
  tree.leaves.produce = [](const auto& take) {
    for (int count = 1; count <= 3; ++count) take({.count = count});
  };
  CHECK(to_json(tree, JsonStyle::outline) == R"({"leaves":[],"lists":{}})");
  Tree read;
  std::int64_t sum = 0;
  read.leaves.consume = [&](const Leaf& leaf) { sum += leaf.count; };
  read_json(to_json(tree), slot_of(read));
  CHECK((sum == 6 && read.leaves.empty()));
}

}  // namespace aorta
