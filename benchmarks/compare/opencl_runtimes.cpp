// The OpenCL contenders.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120

#include <cstdlib>
#include <ctime>
#include <fstream>
#include <iterator>
#include <map>
#include <stdexcept>
#include <string>

#include <CL/opencl.hpp>
#include <unistd.h>

#include <gpux/core/environment.hpp>
#include <gpux/core/shared_library.hpp>

#include "contender.hpp"
#include "timing.hpp"

namespace gpux::bench {
namespace {

cl::Kernel compile(const cl::Context& context, const Workload& workload) {
  std::ifstream file(workload.source(".cl"));
  if (!file) throw std::runtime_error("cannot read " + workload.source(".cl").string());
  const cl::Program program(context, std::string(std::istreambuf_iterator<char>(file), {}));
  try {
    program.build();
  } catch (const cl::BuildError& error) {
    throw std::runtime_error(error.getBuildLog().at(0).second);
  }
  return {program, workload.name.c_str()};
}

class OpenclTrial final : public Trial {
 public:
  OpenclTrial(const cl::Context& context, const Workload& workload, std::span<const Bytes> inputs)
      : queue_(context),
        kernel_(compile(context, workload)),
        local_(workload.block[0], workload.block[1], workload.block[2]),
        global_(workload.grid[0] * local_[0], workload.grid[1] * local_[1], workload.grid[2] * local_[2]) {
    for (cl_uint i = 0; i < inputs.size(); ++i) {
      if (std::holds_alternative<Array>(workload.parameters[i])) {
        kernel_.setArg(i, arrays_[i] = cl::Buffer(context, CL_MEM_READ_WRITE, inputs[i].size()));
        write(i, inputs[i]);
      } else {
        kernel_.setArg(i, inputs[i].size(), inputs[i].data());
      }
    }
  }

  void write(std::size_t parameter, const Bytes& bytes) override {
    queue_.enqueueWriteBuffer(arrays_.at(parameter), CL_TRUE, 0, bytes.size(), bytes.data());
  }

  void launch(unsigned times) override {
    for (unsigned i = 0; i < times; ++i) queue_.enqueueNDRangeKernel(kernel_, cl::NullRange, global_, local_);
    queue_.finish();
  }

  Bytes read(std::size_t parameter) override {
    Bytes bytes(arrays_.at(parameter).getInfo<CL_MEM_SIZE>());
    queue_.enqueueReadBuffer(arrays_.at(parameter), CL_TRUE, 0, bytes.size(), bytes.data());
    return bytes;
  }

 private:
  cl::CommandQueue queue_;
  cl::Kernel kernel_;
  cl::NDRange local_;
  cl::NDRange global_;
  std::map<std::size_t, cl::Buffer> arrays_;
};

/// How many processors the runtime keeps busy, on average, with a kernel that has work for all.
double busy_processors(const cl::Context& context, int threads) {
  const auto blocks = 64 * static_cast<std::size_t>(threads);
  const Array out{"out", Array::Role::out, Array::Element::i32, 256 * blocks};
  // Every point lies inside the set, and so takes all the rounds.
  const Workload busy{"mandelbrot", {1, blocks, 1}, {256, 1, 1}, {}, {256, 64 * threads, 2000, 0.0F, 0.0F, 0.0F, out}};
  OpenclTrial trial(context, busy, make_inputs(busy));
  trial.launch(1);
  const std::clock_t before = std::clock();
  const double wall = milliseconds_of_launch(trial);
  return 1000 * static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC / wall;
}

Contender open(const std::string& name, const cl::Platform& platform, int threads) {
  std::vector<cl::Device> devices;
  platform.getDevices(CL_DEVICE_TYPE_CPU, &devices);
  const cl::Device& device = devices.at(0);
  const cl::Context context(device);
  if (device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>() != static_cast<cl_uint>(threads) ||
      busy_processors(context, threads) > threads + 0.5) {
    throw std::runtime_error(name + " does not keep to " + std::to_string(threads) + " threads");
  }
  return {name, device.getInfo<CL_DRIVER_VERSION>(), true,
          [context](const Workload& workload, std::span<const Bytes> inputs) -> std::unique_ptr<Trial> {
            if (!std::filesystem::exists(workload.source(".cl"))) return nullptr;
            return std::make_unique<OpenclTrial>(context, workload, inputs);
          }};
}

std::filesystem::path intel_library(const std::filesystem::path& place) {
  return std::filesystem::is_directory(place) ? place / "lib/intel-ocl-cpu/libintelocl.so" : place;
}

}  // namespace

void restart_for_intel(const std::filesystem::path& place, char** argv) {
  const std::string library = intel_library(place).parent_path() / "../libstdc++.so.6";
  const std::string preloaded(detail::environment("LD_PRELOAD"));
  if (!std::filesystem::exists(library) || preloaded.starts_with(library)) return;
  setenv("LD_PRELOAD", (library + ':' + preloaded).c_str(), 1);  // NOLINT(concurrency-mt-unsafe): one thread
  execv(std::filesystem::read_symlink("/proc/self/exe").c_str(), argv);
}

void limit_opencl_threads(int threads) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has started
  setenv("POCL_MAX_PTHREAD_COUNT", std::to_string(threads).c_str(), 1);
}

Contender pocl(int threads) {
  std::vector<cl::Platform> platforms;
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) == CL_SUCCESS && count > 0) cl::Platform::get(&platforms);
  for (const cl::Platform& platform : platforms) {
    if (platform.getInfo<CL_PLATFORM_NAME>() == "Portable Computing Language") return open("pocl", platform, threads);
  }
  throw std::runtime_error("PoCL was not found; install pocl-opencl-icd, or leave it out of --contender");
}

/// It is asked for its platform as OpenCL's loader would ask, so it need not be registered there.
Contender intel_opencl(const std::filesystem::path& place, int threads) {
  if (place.empty()) throw std::runtime_error("say where Intel's runtime is with --intel");
  const std::filesystem::path library = intel_library(place);
  const auto runtime = detail::SharedLibrary::open(library).value();
  const auto find = runtime.function<void* (*)(const char*)>("clGetExtensionFunctionAddress").value();
  const auto list = reinterpret_cast<decltype(&clGetPlatformIDs)>(find("clIcdGetPlatformIDsKHR"));
  cl_platform_id platform = nullptr;
  if (list == nullptr || list(1, &platform, nullptr) != CL_SUCCESS) {
    throw std::runtime_error(library.string() + " has no OpenCL platform");
  }
  return open("intel", cl::Platform(platform), threads);
}

}  // namespace gpux::bench
