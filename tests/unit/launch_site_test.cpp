// Finding what sets a program's block.
#include "sweep/source/launch_site.hpp"

#include <gtest/gtest.h>

#include "base/text/phrase.hpp"
#include "source_folder.hpp"

namespace cudakit::sweep {
namespace {

/// What has to be set for the launch on the last line to have that block; "!" if it needs a build.
std::string change_for(const std::string& source, const Sides& own, const Sides& block) {
  const SourceFolder folder{{"a.cu", source},
                            {"a.h", "#ifdef X\n#define W X\n#else\n#define W 16\n#endif\n"}};
  const SourceFile& file = folder.sources.all()[0];
  const LaunchSite site =
      find_launch_site(folder.sources, {{"/elsewhere/a.cu", file.line_of({&file.text.back(), 1})}},
                       read_signature("_Z1kv", folder.sources.all()), own, {}, {});
  std::string text = site.is_compiled_in ? "!" : "";
  const auto constants = site.values_for(own, block);
  if (!constants) return "none";
  for (const BlockConstant& constant : *constants)
    text += fmt::format("{}={};", constant.name, constant.value);
  return text;
}

TEST(LaunchSite, FollowsNamesToTheirNumbers) {
  const auto halved = [](const std::string& source) {
    return change_for(source, {256, 1, 1}, {128, 1, 1});
  };
  EXPECT_EQ(halved("void f() { k<<<4, 256>>>(); }"), "=128;");
  EXPECT_EQ(halved("void f() { int t = 256, g = n / t; k<<<g, t>>>(); }"), "t=128;");
  EXPECT_EQ(halved("#define T 256U\nvoid f() { const int t = T; dim3 b(t); k<<<1, b>>>(); }"),
            "T=128;");
  EXPECT_EQ(
      halved("#define WARP_SIZE 32\n#define WARPS 8\nvoid f() { k<<<1, WARP_SIZE * WARPS>>>(); }"),
      "WARPS=4;");
  EXPECT_EQ(halved("void g() { int t = 256; f(t); }\nvoid f(int t) { k<<<1, t>>>(); }"), "t=128;");
  EXPECT_EQ(halved("void f() { int t = atoi(s); k<<<1, t>>>(); }"), "none");
}

TEST(LaunchSite, NamesOnlyAValueThatGivesTheBlock) {
  const auto to = [](const std::string& block, std::uint64_t threads) {
    return change_for(
        "#define TILE 16\n#define SHIFT 8\n#define MOST 256\n#define AREA (TILE * TILE)\n"
        "void f(int n) { k<<<1, " +
            block + ">>>(); }",
        {256, 1, 1}, {threads, 1, 1});
  };
  EXPECT_EQ(to("TILE * TILE", 1024), "TILE=32;");
  EXPECT_EQ(to("AREA", 64), "TILE=8;");
  EXPECT_EQ(to("AREA", 512), "none");
  EXPECT_EQ(to("(TILE * 64) / 4", 512), "TILE=32;");
  EXPECT_EQ(to("min(n, MOST)", 128), "MOST=128;");
  EXPECT_EQ(to("(1 << SHIFT)", 512), "none");
  EXPECT_EQ(to("TILE + 240", 512), "none");
  EXPECT_EQ(to("8192 / (2 * TILE)", 512), "none");
}

TEST(LaunchSite, ATileKeepsItsHalo) {
  const std::string source =
      "#define TILE 12\n#define MASK 5\n#define SIDE (TILE + MASK - 1)\n"
      "__global__ void k() { s[SIDE]; }\nvoid f() { k<<<n / TILE, dim3(SIDE, SIDE)>>>(); }";
  EXPECT_EQ(change_for(source, {16, 16, 1}, {32, 32, 1}), "!TILE=28;");
  EXPECT_EQ(change_for(source, {16, 16, 1}, {4, 4, 1}), "none");
}

TEST(LaunchSite, KnowsEachSide) {
  const auto to = [](const std::string& source, const Sides& block) {
    return change_for(source, {16, 16, 1}, block);
  };
  EXPECT_EQ(to("void f() { dim3 g(n / 16, 2), b(16, 16); k<<<g, b>>>(); }", {16, 8, 1}), "=8;");
  EXPECT_EQ(to("int x = 16;\nvoid f() { dim3 b; b.x = x; b.y = 16; k<<<1, b>>>(); }", {8, 16, 1}),
            "x=8;");
  const std::string square =
      "#include \"a.h\"\n__global__ void k() { s[W]; }\nvoid f() { k<<<1, dim3(W, W)>>>(); }";
  EXPECT_EQ(to(square, {8, 8, 1}), "!W=8;");
  EXPECT_EQ(to(square, {32, 8, 1}), "none");
  EXPECT_EQ(
      to("void f() { const int s = 16; auto b = dim3{s, s}; k<s><<<1, b>>>(); }", {32, 32, 1}),
      "!s=32;");
}

TEST(Signature, HasTheTypesOfTheBuffers) {
  EXPECT_EQ(read_signature("_ZN8__main__4axpyB2v1B4cw51Ef", {}).name, "__main__::axpy");
  const Signature kernel = read_signature("_ZN1a1kILi4EEEvPK6float4P13__nv_bfloat16P5Thingmf", {});
  EXPECT_EQ(kernel.name, "a::k<4>");
  std::vector<std::optional<DType>> types;
  types.reserve(kernel.parameters.size());
  for (const Parameter& parameter : kernel.parameters) types.push_back(parameter.numbers);
  EXPECT_EQ(types,
            (decltype(types){DType::f32, DType::bf16, std::nullopt, DType::u64, DType::f32}));
  EXPECT_TRUE(kernel.parameters[0].is_const && kernel.parameters[2].is_pointer &&
              !kernel.parameters[3].is_pointer);
}

}  // namespace
}  // namespace cudakit::sweep
