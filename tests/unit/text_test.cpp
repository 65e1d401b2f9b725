#include "support/text.hpp"

#include "core/measure/names.hpp"
#include "core/recipe/cells.hpp"
#include "core/sweep/rounds.hpp"
#include "schemas/gpu/kernel_names.hpp"
#include "support/display.hpp"
#include "support/json.hpp"
#include "support/table.hpp"
#include "tests/unit/catch.hpp"

namespace aorta {

TEST_CASE("JSON keeps any bytes between our processes, and is valid UTF-8 in files") {
  Dice dice(1);
  for (int round = 0; round < 2000; ++round) {
    const auto text = dice.text(std::string_view("a\"\\\n\t\0\x7F\xC3\xA9\xED\xA0\x80\xF0\x9F\xFF", 15), 12);
    const Value value = Value::Object{{text, Value::Array{text, static_cast<std::int64_t>(dice.engine()()),
                                                          std::ldexp(0.1 + round, round % 200 - 100), nullptr, true}}};
    REQUIRE(parse_json(to_json(value, JsonStyle::bytes)) == value);
    REQUIRE(parse_json(to_json(text)).text() == valid_utf8(text));
  }
  CHECK(to_json(Value::Array{NAN, 2.0, 2}, JsonStyle::compact) == "[null,2.0,2]");
  CHECK_THROWS_AS(parse_json(std::string(100'000, '[')), Error);
}

TEST_CASE("Kernel names are shortened by what says least") {
  const std::string name =
      "void at::native::(anonymous namespace)::reduce<512, at::Op<float, at::Sum<float> > >(at::Op<float>, "
      "int)";
  CHECK(short_kernel_name(name, 200) == name);
  CHECK(short_kernel_name(name, 70) == "at::native::reduce<512, at::Op<float, at::Sum<float> > >");
  CHECK(short_kernel_name(name, 40) == "reduce<512, Op<float, Sum<float> > >");
  CHECK(short_kernel_name(name, 22) == "reduce<Op, Sum, ..>");
  const std::string copy =
      "void at::native::elementwise_kernel<512, 1, at::native::gpu_kernel_impl<at::native::direct_copy_kernel_cuda("
      "at::TensorIteratorBase&)::{lambda()#3}::operator()() const::{lambda(c10::Half)#1}>(at::TensorIteratorBase&)::"
      "{lambda(int)#1}>(int)";
  CHECK(short_kernel_name(copy, 57) == "elementwise_kernel<direct_copy_kernel_cuda, Half, ..>");
  CHECK(short_kernel_name(copy, 30) == "elementwise_kernel<512, 1, ...");
  CHECK(short_kernel_name("Cijk_Alik_Bljk_MT64x16x128_MI16x16x16x1_SN_WGM1", 30) == "Cijk_Alik_Bljk_MT64x16x128_...");
  Dice dice(2);
  for (int round = 0; round < 2000; ++round) {
    const auto shown = short_kernel_name(dice.text("ab<>():, \n\xC3\xA9", 120), 30);
    REQUIRE(character_count(shown) <= 30);
    REQUIRE(printable(shown) == shown);
  }
}

TEST_CASE("A kernel has one name whichever profiler saw it") {
  for (const char* raw :
       {"axpy(float*)", "_Z4axpyPf", "_Z4axpyPf.kd", "axpy(float*) (.kd)", "axpy(float*) [clone .kd]"}) {
    CHECK(canonical_kernel_name(raw) == "axpy(float*)");
  }
  CHECK(canonical_kernel_name("_Z4castPDF16bPDF16_S_") == "cast(std::bfloat16_t*, _Float16*, std::bfloat16_t*)");
  CHECK(canonical_kernel_name("_Z5quantPDB8_S0_") == "quant(_BitInt(8)*, _BitInt(8)*)");
  CHECK(canonical_kernel_name("_Z9to_DF16_xv") == "to_DF16_x()");
  CHECK(canonical_kernel_name("f") == "f");  // not "float"
  CHECK(canonical_kernel_name("_Znonsense") == "_Znonsense");
}

TEST_CASE("Text stays text in Markdown and CSV") {
  CHECK(markdown_text("a|b <i> *x* `y` [z] a_b _c_\n") == R"(a\|b &lt;i&gt; \*x\* \`y\` \[z\] a_b \_c\_ )");
  CHECK(csv_text("=1+1") == "'=1+1");
  CHECK(csv_text("a,\"b\"") == R"("a,""b""")");
  CHECK(with_thousands(-1234567.5, 3) == "-1,234,567.500");
}

TEST_CASE("A folder name cannot climb out, and long ones stay distinct") {
  CHECK(folder_name("../a b") == ".._a_b");
  CHECK(folder_name("..") == "_");
  CHECK(folder_name(std::string(300, 'x') + "1") != folder_name(std::string(300, 'x') + "2"));
  CHECK(folder_name(std::string(300, 'x')).size() == 200);
}

TEST_CASE("Every cell is equally likely to run first in a round") {
  std::array<int, 4> firsts{};
  for (std::uint64_t round = 0; round < 4000; ++round) {
    auto order = round_order(4, 0, round);
    ++firsts.at(order[0]);
    std::ranges::sort(order);
    REQUIRE(order == std::vector<std::size_t>{0, 1, 2, 3});
  }
  for (const int count : firsts) CHECK(is_near(count, 1000, 0.1));
}

}  // namespace aorta
