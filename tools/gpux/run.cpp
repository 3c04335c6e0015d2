// gpux run: launches a kernel on data from files.
#include <algorithm>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <utility>

#include "backends.hpp"
#include "buffer_file.hpp"
#include "commands.hpp"

namespace gpux::command {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

Argument to_argument(const ValueArgument& value) {
  if (!value.type) return Argument::bytes(value.bytes);
  if (!is_float(value.type->ptx)) return Argument::bytes(value.bytes, ValueKind::integer);
  // Compilers declare a 16-bit float parameter as .u16 or as a struct, so only its size can be checked.
  return Argument::bytes(value.bytes, value.type->size() == 2 ? ValueKind::opaque : ValueKind::floating);
}

/// A kernel with its arguments on the device.
template <class B>
class Job {
 public:
  static Expected<Job> prepare(const Platform<B>& platform, const RunRequest& request) {
    Job job;
    job.shape_ = request.shape;
    GPUX_TRY(const Device<B> device, platform.device(0));
    // Only the device knows, since a server has options of its own.
    job.is_checked_ = detail::Access::state(device)->backend.pooling().reuse == detail::Reuse::never;
    GPUX_TRY(job.stream_, device.create_stream());
    GPUX_TRY(job.find_kernel(request.program, request.kernel));
    for (const KernelArgument& argument : request.arguments) {
      GPUX_TRY(std::visit([&](const auto& which) { return job.add(which); }, argument));
    }
    return job;
  }

  Status launch() {
    // A checked device's new memory holds zeros already, and must go on counting as uninitialised.
    GPUX_TRY(load_inputs());
    if (!is_checked_) GPUX_TRY(clear_outputs());
    GPUX_TRY(stream_.launch(kernel_, shape_, arguments_));
    return stream_.sync();
  }

  /// Launches once to warm up and then `count` times, each from the same state, and gives the best time.
  Expected<Milliseconds> time_launches(int count) {
    GPUX_TRY(const std::vector<SavedVariable> variables, save_variables());
    GPUX_TRY(Event<B> start, stream_.device().create_event());
    GPUX_TRY(Event<B> stop, stream_.device().create_event());
    GPUX_TRY(launch());

    auto best = Milliseconds::max();
    for (int i = 0; i < count; ++i) {
      for (const SavedVariable& variable : variables) GPUX_TRY(stream_.copy(variable.initial, variable.memory));
      GPUX_TRY(load_inputs());
      GPUX_TRY(clear_outputs());
      GPUX_TRY(stream_.record(start));
      GPUX_TRY(stream_.launch(kernel_, shape_, arguments_));
      GPUX_TRY(stream_.record(stop));
      GPUX_TRY(stream_.sync());
      GPUX_TRY(const Milliseconds elapsed, stop.elapsed_since(start));
      best = std::min(best, elapsed);
    }
    return best;
  }

  Expected<std::vector<OutputFile>> outputs() {
    std::vector<OutputFile> files;
    for (const auto& [file, memory] : buffers_) {
      if (!file.argument.is_written()) continue;
      std::string result(memory.size(), '\0');
      GPUX_TRY(stream_.copy(memory, result));
      files.push_back(file.output(std::move(result)));
    }
    return files;
  }

 private:
  struct FileBuffer {
    BufferFile file;
    Buffer<char, B> memory;
  };

  struct SavedVariable {
    Span<char, B> memory;
    Buffer<char, B> initial;
  };

  /// Instantiates a template that the source has not.
  Status find_kernel(ProgramRequest request, const std::string& name) {
    GPUX_TRY(const std::vector<Source> sources, request.sources());
    GPUX_TRY(program_, load(stream_.device(), sources, request.options));
    Expected<Kernel<B>> found = program_.kernel(name);
    if (!found && found.error().code() == Errc::not_found && name.ends_with('>')) {
      request.options.instantiate.push_back(name);
      Expected<Program<B>> again = load(stream_.device(), sources, request.options);
      if (!again && again.error().code() == Errc::invalid_argument) return found.error();
      GPUX_TRY(program_, std::move(again));
      found = program_.kernel(name);
    }
    GPUX_TRY(kernel_, std::move(found));
    return {};
  }

  Status add(const ValueArgument& value) {
    arguments_.push_back(to_argument(value));
    return {};
  }

  Status add(const BufferArgument& buffer) {
    GPUX_TRY(BufferFile file, BufferFile::open(buffer));
    auto memory = allocate<char>(stream_, buffer.is_read() ? file.input.size() : buffer.count * buffer.type.size());
    if (!memory) return detail::in_context(memory.error(), buffer.path.string());
    arguments_.emplace_back(*memory);
    buffers_.push_back({std::move(file), std::move(*memory)});
    return {};
  }

  Status load_inputs() {
    for (const auto& [file, memory] : buffers_) {
      if (file.argument.is_read()) GPUX_TRY(stream_.copy(file.input, memory));
    }
    return {};
  }

  Status clear_outputs() {
    for (const auto& [file, memory] : buffers_) {
      if (!file.argument.is_read()) GPUX_TRY(stream_.fill_bytes(memory, 0));
    }
    return {};
  }

  Expected<std::vector<SavedVariable>> save_variables() {
    std::vector<SavedVariable> saved;
    for (const VariableInfo& variable : program_.variables()) {
      if (variable.is_constant) continue;
      auto memory = global<char>(program_, variable.name);
      // The assembler drops a private variable that no kernel uses.
      if (!memory && memory.error().code() == Errc::not_found) continue;
      GPUX_TRY(memory);
      GPUX_TRY(auto initial, stream_.upload(*memory));
      saved.push_back({*memory, std::move(initial)});
    }
    return saved;
  }

  bool is_checked_ = false;
  Launch shape_;
  Stream<B> stream_;
  Program<B> program_;
  Kernel<B> kernel_;
  std::vector<FileBuffer> buffers_;
  std::vector<Argument> arguments_;
};

template <class B>
Expected<std::vector<OutputFile>> run_on(const Platform<B>& platform, const RunRequest& request) {
  GPUX_TRY(auto job, Job<B>::prepare(platform, request));
  if (request.repeat == 0) {
    GPUX_TRY(job.launch());
  } else {
    GPUX_TRY(const Milliseconds best, job.time_launches(request.repeat));
    std::cerr << "best " << std::fixed << std::setprecision(3) << best.count() << " ms\n";
  }
  return job.outputs();
}

Expected<std::vector<OutputFile>> run_kernel(const RunRequest& request) {
  if (request.backend != "host") {
    using Outputs = std::vector<OutputFile>;
    const auto use = [&](const auto& platform) { return run_on(platform, request); };
    return request.backend == "cuda" ? with_cuda<Outputs>(use) : with_remote<Outputs>(request.connection, use);
  }
  GPUX_TRY(const Platform<Host> host, Platform<Host>::open(host_options(request.host)));
  return run_on(host, request);
}

}  // namespace

Status run(const RunRequest& request) {
  GPUX_TRY(const std::vector<OutputFile> outputs, run_kernel(request));
  GPUX_TRY(flush_standard_output());
  return write_all(outputs);
}

}  // namespace gpux::command
