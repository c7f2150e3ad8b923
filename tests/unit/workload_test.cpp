#include <gmock/gmock.h>

#include <random>

#include "base/files.hpp"
#include "base/format.hpp"
#include "inspect/code/gpu_file.hpp"
#include "inspect/listing/blas.hpp"
#include "queries/code_fit.hpp"
#include "watch/build_log.hpp"
#include "watch/tracer/calls.hpp"
#include "watch/tracer/handle_map.hpp"

namespace gpuready {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string gpu_code_seed(const std::string& name) {
  return *read_file(GPUREADY_SOURCE_DIR "/tests/fuzz/seeds/gpu_code/" + name);
}

Result<GpuFile> gpu_file_of(std::string_view bytes) { return read_gpu_file(Bytes::of_memory(bytes), "seed"); }

TEST(GpuCode, ReadsWhatNvccWrote) {
  const GpuBinary fat = gpu_file_of(gpu_code_seed("nvcc-13.fatbin"))->binary;
  EXPECT_THAT(fat.targets, ElementsAre("compute_100f", "compute_120", "sm_80", "sm_90a"));
  EXPECT_EQ(fat.ptx_version, "9.0");
  EXPECT_EQ(fat.cuda_version, "13.0");
  EXPECT_THAT(gpu_file_of(gpu_code_seed("nvcc-13.cubin"))->binary.targets, ElementsAre("sm_120"));
}

TEST(GpuCode, AFileThatIsCutShortNeverGivesFewerTargets) {
  for (const char* name : {"nvcc-13.fatbin", "clang-19.compressed", "hip-library", "kpack-archive"}) {
    const std::string whole = gpu_code_seed(name);
    for (size_t size = kMagicSize; size < whole.size(); size += 7) {
      EXPECT_FALSE(gpu_file_of(std::string_view(whole).substr(0, size))) << name << " at " << size;
    }
  }
}

TEST(GpuCode, DamageGivesAResultOrAnErrorThatNamesTheFile) {
  std::mt19937 random(6);
  for (const char* name : {"nvcc-13.fatbin", "clang-19.compressed", "hip-library", "kpack-library"}) {
    const std::string whole = gpu_code_seed(name);
    for (int round = 0; round < 500; ++round) {
      std::string damaged = whole;
      for (int change = 0; change < 3; ++change)
        damaged[random() % std::min<size_t>(whole.size(), 600)] = char(random());
      if (const auto file = gpu_file_of(damaged); !file) {
        EXPECT_THAT(file.error().message, HasSubstr("seed"));
      }
    }
  }
}

TEST(CodeFit, PrefersMachineCodeAndThenTheNewest) {
  EXPECT_EQ(choose_code({"compute_86", "sm_80", "sm_86", "sm_90"}, {"sm_89"}).target, "sm_86");
  EXPECT_EQ(choose_code({"compute_100f", "sm_100a"}, {"sm_103"}).target, "compute_100f");
  EXPECT_EQ(choose_code({"amdgcnspirv", "gfx11-generic", "sm_80"}, {"gfx1151"}).target, "gfx11-generic");
  EXPECT_EQ(choose_code({"sm_86", "compute_86"}, {"sm_80"}).fit, CodeFit::None);
  EXPECT_EQ(choose_code({"sm_86"}, {""}).fit, CodeFit::Unknown);
}

TEST(BlasKernels, ATargetNeedsItsIndexWhereThereAreAny) {
  EXPECT_THAT(blas_targets({"TensileLibrary_lazy_gfx90a.dat", "Kernels.so-000-gfx906-xnack-.hsaco"}),
              ElementsAre("gfx90a"));
  EXPECT_THAT(blas_targets({"TensileLibrary.dat", "Kernels.so-000-gfx906-xnack-.hsaco"}), ElementsAre("gfx906"));
}

TEST(BuildLog, FindsTheLineInEachCompilersDialect) {
  for (const char* message : {"error: /tmp/a1/k.cl:2:3: bad", "<kernel>:2:3: error: bad", "1:2:3: error: bad",
                              "2:3: error: bad", "BC-src-code:2:3: error: bad", "(2:0) : error : bad at 'sampler_t'",
                              "\"/tmp/OCL12.cl\", line 2: error: bad", "input.cl(2): error: bad"}) {
    EXPECT_THAT(annotate_build_log(message, "first\r\nsecond\r\nthird"), testing::Contains("     2 | second"))
        << message;
  }
}

TEST(BuildLog, ShowsNoLineThatIsNotMeant) {
  for (const char* message : {"/usr/include/opencl-c.h:2:3: note: candidate", "k.cl:9:1: error: past the end",
                              "2 errors generated.", "k.cl:0:0: error: nowhere", "Built at 02:01:30 today"}) {
    EXPECT_THAT(annotate_build_log(message, "first\nsecond"), ElementsAre(message));
  }
  EXPECT_EQ(annotate_build_log("k.cl:2:1: error: bad\nsecond\n^", "first\nsecond").size(), 3);
}

TEST(BuildLog, FollowsLineDirectivesAndSkipsToTheFirstError) {
  const std::string source = "one\n#line 1 \"blur.h\"\ntwo\n# 1 \"main.cl\"\nthree";
  EXPECT_EQ(annotate_build_log("blur.h:1:0: error", source).at(1), "     1 | two");
  EXPECT_EQ(annotate_build_log("<stdin>:1:0: error", source).at(1), "     1 | one");
  const Strings long_log = annotate_build_log(join(Strings(500, "warning"), "\n") + "\nerror\nafter", source);
  EXPECT_THAT(long_log, ElementsAre("(500 lines before the first error)", "error", "after"));
}

TEST(Tracer, EachSymbolLeadsToItsOwnCall) {
  for (uint32_t index = 0; index < trace::kCallCount; ++index)
    EXPECT_EQ(trace::find_call(trace::kCalls[index].name), index);
  EXPECT_EQ(trace::find_call("cuMemcpyHtoD_v2_ptds"), trace::find_call("cuMemcpyHtoD"));
  for (const char* other : {"", "cu", "_v2", "malloc"}) EXPECT_EQ(trace::find_call(other), trace::kCallCount);
}

TEST(Tracer, TheHandleMapAgreesWithAMapUntilItIsFull) {
  static trace::HandleMap<uint64_t, 2> handles;
  std::map<uint64_t, uint64_t> expected;
  std::mt19937_64 random(6);
  for (int round = 0; round < 5000; ++round) {
    const uint64_t key = (1 + (random() % 80)) << 12;
    const uint64_t* found = handles.find(key);
    ASSERT_EQ(found == nullptr ? 0 : *found, expected[key]);
    if (random() % 2 == 0) {
      handles.erase(key);
      expected[key] = 0;
    } else if (uint64_t* value = handles.insert(key)) {
      expected[key] = *value = random();
    }
  }
}

}  // namespace
}  // namespace gpuready
