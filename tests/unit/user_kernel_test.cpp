// Reading a user's file, with neither nvcc nor a GPU.
#include <gtest/gtest.h>

#include "source_folder.hpp"
#include "sweep/subjects/kernel/file_plan.hpp"

namespace cudakit::sweep {
namespace {

using Names = std::vector<std::string>;

TEST(SourceOutline, FindsKernelsAndOnlyThose) {
  const SourceOutline outline = outline_source(lex(R"cu(
    // __global__ void in_a_comment() {}
    const char* text = "__global__ void in_a_string() {";
    const char* raw = R"x(")" __global__ void in_a_raw_string() {)x";
    #define HIDE __global__ void in_a_macro() { \
      }
    #if 0
    __global__ void switched_off() { don't
    #endif
    __global__ void only_declared(int a);
    struct Thing { int x = 1'000; char c = '}'; };
    using namespace std;
    extern "C" {
    void __global__ __launch_bounds__(256, 2) first(void) {}
    }
    namespace a::b { namespace {
    template <class T, int Size = (4 > 2)>
    __global__ void second(const Pair<T, T>* __restrict__ in, float grid[][3], float (*rows)[4], unsigned int, std::size_t, int n = 5) noexcept {}
    } }
    __global__ void third(float*) {}
  )cu"));
  ASSERT_EQ(outline.kernels.size(), 3);
  EXPECT_EQ(outline.kernels[0].name, "first");
  EXPECT_EQ(outline.kernels[0].parameters, Names{});
  EXPECT_EQ(outline.kernels[1].name, "a::b::second");
  EXPECT_EQ(outline.kernels[1].parameters, (Names{"in", "grid", "rows", "", "", "n"}));
  EXPECT_EQ(outline.kernels[2].name, "third");
}

TEST(EditedCopy, AMacroTakesThePlaceOfTheFilesOwn) {
  const SourceFolder folder{
      {"a\".cu", "#define A 1 // one\nconstexpr int B = 1 << 3, C = 2;\n#pragma unroll D\n"}};
  const std::string text =
      edited_copy(folder.sources.all()[0], {{{"A", "7"}, {"B", "8"}, {"D", "9"}}}).text;
  EXPECT_TRUE(text.starts_with("#define D 9\n#line 1 \"")) << text;
  EXPECT_TRUE(text.ends_with(
      "a_.cu\"\n#define A 7 // one\nconstexpr int B =  8, C = 2;\n#pragma unroll  9\n\n"))
      << text;
}

TEST(EditedCopy, OnlyTheHeadersThatLeadToAChangeAreCopied) {
  const SourceFolder folder{{"a.cu", "#include \"b.h\"\n#include <d.h>\n#include <cstdio>\n"},
                            {"b.h", "#include \"c.h\"\n"},
                            {"c.h", "#include \"b.h\"\nconst int N = 1;\n"},
                            {"d.h", ""}};
  const EditedCopy copy = edited_copy(folder.sources.all()[0], {{{"N", "2"}}});
  ASSERT_EQ(copy.headers.size(), 2);
  EXPECT_NE(copy.headers.at("cudakit-0.h").find("const int N =  2;"), std::string::npos);
  EXPECT_NE(copy.text.find("\"cudakit-1.h\"\n#include <d.h>\n"), std::string::npos) << copy.text;
}

ChosenKernel only_kernel_of(std::string_view source) {
  const SourceOutline outline = outline_source(lex(source));
  return choose_kernel(outline.kernels.at(0), outline, {});
}

TEST(ChosenKernel, AVariableIsNotTakenForTheBlocksMacro) {
  const auto followers_in = [](std::string_view source) {
    Names names;
    for (const BoundConstant& each : only_kernel_of(source).bound_constants)
      names.push_back(each.name);
    return names;
  };
  EXPECT_EQ(
      followers_in("__global__ void k(int n) { int blockSize = blockDim.x; auto block = 1; }"),
      Names{});
  EXPECT_EQ(followers_in("#define N 9\n#define TPB 8\n#define PAD (TPB + 1)\n__global__ void k(int "
                         "n) { f(PAD, N); }"),
            Names{"TPB"});
}

TEST(ChosenKernel, TheGridFollowsTheWayThatItIndexes) {
  const auto grid_of = [](const std::string& body) {
    const std::string source =
        "#define Y (blockIdx.y)\n__global__ void k(int* a, int rows, int cols) {" + body + "}";
    return only_kernel_of(source).grid_for(Size::of_image(100, 40), {10, 5, 1});
  };
  EXPECT_EQ(grid_of("if (i < rows * cols) a[i] = 0;"), (Sides{400, 1, 1}));
  EXPECT_EQ(grid_of("if (i < rows) a[i * cols] = 0;"), (Sides{10, 1, 1}));
  EXPECT_EQ(grid_of("int row = blockIdx.x;"), (Sides{40, 1, 1}));
  EXPECT_EQ(grid_of("int row = Y, col = blockIdx.x;"), (Sides{10, 8, 1}));
  EXPECT_EQ(grid_of("int row = blockIdx.x, col = Y;"), (Sides{4, 20, 1}));
}

}  // namespace
}  // namespace cudakit::sweep
