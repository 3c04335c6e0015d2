// The OpenCL contenders.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120

#include <array>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>
#include <stdexcept>
#include <string_view>

#include <CL/opencl.hpp>

#include "contender.hpp"

namespace gpux::bench {
namespace {

struct Runtime {
  const char* name;
  std::string_view platform;
  const char* thread_limit;  ///< An environment variable.
};

constexpr std::array runtimes{Runtime{"PoCL", "Portable Computing Language", "POCL_MAX_PTHREAD_COUNT"}};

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

  void launch() override {
    queue_.enqueueNDRangeKernel(kernel_, cl::NullRange, global_, local_);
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

Contender open(const Runtime& runtime, const cl::Platform& platform, int threads) {
  std::vector<cl::Device> devices;
  platform.getDevices(CL_DEVICE_TYPE_CPU, &devices);
  const cl::Device& device = devices.at(0);
  if (device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>() != static_cast<cl_uint>(threads)) {
    throw std::runtime_error(std::string(runtime.name) + " ignored " + runtime.thread_limit);
  }
  return {runtime.name, device.getInfo<CL_DRIVER_VERSION>() + " on " + device.getInfo<CL_DEVICE_NAME>(),
          [context = cl::Context(device)](const Workload& workload, std::span<const Bytes> inputs) {
            return std::make_unique<OpenclTrial>(context, workload, inputs);
          }};
}

}  // namespace

std::vector<Contender> opencl_runtimes(int threads) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has started
  for (const Runtime& runtime : runtimes) setenv(runtime.thread_limit, std::to_string(threads).c_str(), 1);

  std::vector<cl::Platform> platforms;
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) == CL_SUCCESS && count > 0) cl::Platform::get(&platforms);

  std::vector<Contender> contenders;
  for (const Runtime& runtime : runtimes) {
    for (const cl::Platform& platform : platforms) {
      if (platform.getInfo<CL_PLATFORM_NAME>() == runtime.platform) {
        contenders.push_back(open(runtime, platform, threads));
      }
    }
  }
  return contenders;
}

}  // namespace gpux::bench
