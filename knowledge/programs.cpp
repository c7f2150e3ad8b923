#include "knowledge/programs.hpp"

namespace gpuready {
namespace {

constexpr Source kInstallPages{.name = "Each project's install page", .date = "2026-12"};
constexpr Source kWheelContents{.name = "The names in each project's wheels", .date = "2026-12"};

// clang-format off
constexpr Program kPrograms[] = {
    {.name = "torch", .title = "PyTorch", .source = kInstallPages},
    {.name = "tensorflow", .title = "TensorFlow", .for_amd = "tensorflow-rocm", .for_nvidia = "tensorflow[and-cuda]",
     .for_cuda11 = "tensorflow[and-cuda]==2.14.*", .for_intel = "intel-extension-for-tensorflow[xpu]",
     .source = kInstallPages},
    {.name = "jax", .title = "JAX", .for_amd = "jax[rocm7-local]", .for_nvidia = "jax[cuda{cuda}]",
     .for_cuda11 = "jax[cuda12]", .source = kInstallPages},
    {.name = "onnxruntime", .title = "ONNX Runtime", .for_amd = "onnxruntime-migraphx", .for_nvidia = "onnxruntime-gpu",
     .for_intel = "onnxruntime-openvino", .source = kInstallPages},
    {.name = "cupy", .title = "CuPy", .for_nvidia = "cupy-cuda{cuda}x", .source = kInstallPages},
};
// clang-format on

// clang-format off
constexpr FrameworkSign kLibrarySigns[] = {
    {.start = "libtorch_hip.so", .framework = "torch", .backend = "rocm", .source = kWheelContents},
    {.start = "libtorch_cuda.so", .framework = "torch", .backend = "cuda", .source = kWheelContents},
    {.start = "libtorch_xpu.so", .framework = "torch", .backend = "xpu", .source = kWheelContents},
    {.start = "libtorch_cpu.so", .framework = "torch", .backend = "cpu", .source = kWheelContents},
    {.start = "libonnxruntime_providers_rocm.so", .framework = "onnxruntime", .backend = "rocm",
     .source = kWheelContents},
    {.start = "libonnxruntime_providers_migraphx.so", .framework = "onnxruntime", .backend = "rocm",
     .source = kWheelContents},
    {.start = "libonnxruntime_providers_cuda.so", .framework = "onnxruntime", .backend = "cuda",
     .source = kWheelContents},
    {.start = "libtensorflow_cc.so", .framework = "tensorflow", .source = kWheelContents},
    {.start = "libtensorflow_framework.so", .source = kWheelContents},
    {.start = "_pywrap_tensorflow_internal.so", .source = kWheelContents},
    {.start = "libggml-hip.so", .source = kWheelContents},
    {.start = "libggml-cuda.so", .source = kWheelContents},
};
// clang-format on

// clang-format off
constexpr FrameworkSign kPackageSigns[] = {
    {.start = "torch-", .framework = "torch", .source = kWheelContents},
    {.start = "tensorflow_rocm-", .framework = "tensorflow", .backend = "rocm", .source = kWheelContents},
    {.start = "tensorflow_gpu-", .framework = "tensorflow", .backend = "cuda", .source = kWheelContents},
    {.start = "tensorflow_cpu-", .framework = "tensorflow", .backend = "cpu", .source = kWheelContents},
    {.start = "tensorflow-", .framework = "tensorflow", .source = kWheelContents},
    {.start = "jax_rocm", .framework = "jax", .backend = "rocm", .source = kWheelContents},
    {.start = "jax_cuda", .framework = "jax", .backend = "cuda", .source = kWheelContents},
    {.start = "jaxlib-", .framework = "jax", .backend = "cpu", .source = kWheelContents},
    {.start = "onnxruntime_rocm-", .framework = "onnxruntime", .backend = "rocm", .source = kWheelContents},
    {.start = "onnxruntime_migraphx-", .framework = "onnxruntime", .backend = "rocm", .source = kWheelContents},
    {.start = "onnxruntime_gpu-", .framework = "onnxruntime", .backend = "cuda", .source = kWheelContents},
    {.start = "onnxruntime-", .framework = "onnxruntime", .backend = "cpu", .source = kWheelContents},
    {.start = "cupy_rocm", .framework = "cupy", .backend = "rocm", .source = kWheelContents},
    {.start = "amd_cupy-", .framework = "cupy", .backend = "rocm", .source = kWheelContents},
    {.start = "cupy_cuda", .framework = "cupy", .backend = "cuda", .source = kWheelContents},
};
// clang-format on

constexpr std::string_view kRocmLibraries = "libamdhip libamd_comgr libhsa libhip libroc librccl libMIOpen libmigraphx";

// clang-format off
constexpr FrameworkLibrary kFrameworkLibraries[] = {
    {.vendor = Vendor::Amd, .pattern = "tensorflow/libtensorflow_framework.so*", .needs = kRocmLibraries,
     .source = kWheelContents},
    {.vendor = Vendor::Amd, .pattern = "onnxruntime/capi/libonnxruntime_providers_rocm.so", .needs = kRocmLibraries,
     .source = kWheelContents},
    {.vendor = Vendor::Amd, .pattern = "onnxruntime/capi/libonnxruntime_providers_migraphx.so", .needs = kRocmLibraries,
     .source = kWheelContents},
    {.vendor = Vendor::Amd, .pattern = "cupy_backends/cuda/api/runtime.*.so", .needs = kRocmLibraries,
     .source = kWheelContents},
    {.vendor = Vendor::Amd, .pattern = "jax_plugins/xla_rocm*/xla_rocm_plugin.so", .needs = kRocmLibraries,
     .source = kWheelContents},
    {.vendor = Vendor::Amd, .pattern = "llama_cpp/lib/libggml-hip.so", .needs = kRocmLibraries,
     .source = kWheelContents},
    {.vendor = Vendor::Nvidia, .pattern = "onnxruntime/capi/libonnxruntime_providers_cuda.so",
     .needs = "libcudart libcublas libcudnn libcufft libcurand", .source = kWheelContents},
    {.vendor = Vendor::Nvidia, .pattern = "llama_cpp/lib/libggml-cuda.so", .needs = "libcudart libcublas",
     .source = kWheelContents},
};
// clang-format on

const FrameworkSign* sign_among(std::span<const FrameworkSign> signs, std::string_view name) {
  const auto found =
      std::ranges::find_if(signs, [&](const FrameworkSign& sign) { return name.starts_with(sign.start); });
  return found == signs.end() ? nullptr : &*found;
}

}  // namespace

const Program* find_program_facts(std::string_view name) { return find_row(kPrograms, name, &Program::name); }
const FrameworkSign* find_library_sign(std::string_view file) { return sign_among(kLibrarySigns, file); }
const FrameworkSign* find_package_sign(std::string_view folder) { return sign_among(kPackageSigns, folder); }
std::span<const FrameworkLibrary> framework_libraries() { return kFrameworkLibraries; }

}  // namespace gpuready
