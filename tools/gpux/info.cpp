// gpux info: lists the backends, their devices, and the libraries that gpux opens at run time.
#include <ostream>
#include <string_view>
#include <utility>

#include <gpux/compile/llvm_api.hpp>
#include <gpux/compile/toolkit.hpp>
#include <gpux/core/shared_library.hpp>

#include "backends.hpp"
#include "commands.hpp"
#include "json.hpp"

namespace gpux::command {
namespace {

using std::to_string;

struct DeviceReport {
  std::string name;
  Version compute_capability;
  Version driver_version;
  Limits limits;
  MemoryInfo memory;
};

struct BackendReport {
  std::string_view name;
  Expected<std::vector<DeviceReport>> devices;
};

struct LibraryReport {
  std::string name;
  std::optional<std::string> path{};
  std::string remark{};  ///< Its version, or what to do without it.
};

template <class B>
Expected<std::vector<DeviceReport>> devices_of(const Platform<B>& platform) {
  std::vector<DeviceReport> reports;
  for (int ordinal = 0; ordinal < platform.device_count(); ++ordinal) {
    GPUX_TRY(const Device<B> device, platform.device(ordinal));
    GPUX_TRY(const MemoryInfo memory, device.memory());
    reports.push_back({device.name(), device.compute_capability(), device.driver_version(), device.limits(), memory});
  }
  return reports;
}

LibraryReport find_library(const std::string& name) {
  const Expected<detail::SharedLibrary> library = detail::SharedLibrary::open(name);
  return library ? LibraryReport{name, library->path()} : LibraryReport{name};
}

LibraryReport find_llvm() {
  const Expected<const detail::llvm::Api*> api = detail::llvm::load();
  if (!api) return {.name = "libLLVM", .remark = api.error().message()};
  return {"libLLVM", (*api)->library.file.path(), detail::concat("version ", (*api)->library.version)};
}

std::vector<LibraryReport> find_libraries(Version driver) {
  using detail::compile::Toolkit;
  detail::compile::Toolkits toolkits(std::string(detail::environment("GPUX_TOOLKIT")), driver);
  std::vector reports{find_library("libcuda.so.1"), find_llvm()};
  const auto add = [&](const char* name, const std::string& path) {
    reports.push_back(path.empty() ? LibraryReport{name} : LibraryReport{name, path});
  };
  add("NVRTC", toolkits.with(&Toolkit::nvrtc).nvrtc);
  if (!reports.back().path) reports.back().remark = toolkits.where_it_looked();
  add("nvcc", toolkits.with(&Toolkit::nvcc).nvcc);
  add("libNVVM", toolkits.with(&Toolkit::nvvm).nvvm);
  add("nvJitLink", toolkits.with(&Toolkit::jit_link).jit_link);
  add("libdevice", toolkits.with(&Toolkit::libdevice).libdevice);
  add("CUDA headers", detail::compile::joined(toolkits.with(&Toolkit::include_folders).include_folders, ":"));
  for (const char* name : {"libzstd.so.1", "liblz4.so.1"}) reports.push_back(find_library(name));
  return reports;
}

void print(std::ostream& out, const BackendReport& backend) {
  if (!backend.devices) {
    out << backend.name << ": not available: " << backend.devices.error() << '\n';
    return;
  }
  out << backend.name << ":\n";
  for (int ordinal = 0; const DeviceReport& device : *backend.devices) {
    const Limits& limits = device.limits;
    out << "  device " << ordinal++ << ": " << device.name << '\n';
    out << "    compute capability " << to_string(device.compute_capability);
    if (device.driver_version != Version{}) out << ", driver for CUDA " << to_string(device.driver_version);
    out << "\n    " << detail::counted(static_cast<std::size_t>(limits.multiprocessors), "multiprocessor") << "; "
        << limits.threads_per_block << " threads and " << limits.shared_bytes_per_block << " shared bytes a block\n";
    out << "    " << (device.memory.free >> 20) << " MiB free of " << (device.memory.total >> 20) << '\n';
  }
}

void print(std::ostream& out, const LibraryReport& library) {
  out << library.name << ": " << library.path.value_or("not found");
  out << (library.remark.empty() ? "" : " (" + library.remark + ')') << '\n';
}

std::string to_json(const DeviceReport& device);
std::string to_json(const BackendReport& backend);
std::string to_json(const LibraryReport& library);

template <class Report>
std::string to_json(const std::vector<Report>& reports) {
  std::vector<std::string> items;
  items.reserve(reports.size());
  for (const Report& report : reports) items.push_back(to_json(report));
  return json_array(items);
}

std::string to_json(const DeviceReport& device) {
  const bool has_driver = device.driver_version != Version{};
  return json_object({{"name", json_string(device.name)},
                      {"compute_capability", json_string(to_string(device.compute_capability))},
                      {"driver_version", has_driver ? json_string(to_string(device.driver_version)) : "null"},
                      {"multiprocessors", to_string(device.limits.multiprocessors)},
                      {"threads_per_block", to_string(device.limits.threads_per_block)},
                      {"shared_bytes_per_block", to_string(device.limits.shared_bytes_per_block)},
                      {"free_bytes", to_string(device.memory.free)},
                      {"total_bytes", to_string(device.memory.total)}});
}

std::string to_json(const BackendReport& backend) {
  return json_object({{"name", json_string(backend.name)},
                      {"available", backend.devices ? "true" : "false"},
                      {"error", backend.devices ? "null" : json_string(backend.devices.error().message())},
                      {"devices", backend.devices ? to_json(*backend.devices) : "[]"}});
}

std::string to_json(const LibraryReport& library) {
  return json_object({{"name", json_string(library.name)},
                      {"path", library.path ? json_string(*library.path) : "null"},
                      {"remark", json_string(library.remark)}});
}

BackendReport report_on(std::string_view backend, const ConnectionOptions& connection) {
  using Devices = std::vector<DeviceReport>;
  const auto list = [](const auto& platform) { return devices_of(platform); };
  if (backend == "cuda") return {backend, with_cuda<Devices>(list)};
  if (backend == "remote") return {backend, with_remote<Devices>(connection, list)};
  const Expected<Platform<Host>> host = Platform<Host>::open();
  return {backend, host ? list(*host) : host.error()};
}

/// One that is asked for by name must be available. Servers are otherwise reached only if GPUX_SERVER names some.
Expected<std::vector<BackendReport>> report_on_backends(const InfoRequest& request) {
  const bool is_chosen = !request.backend.empty();
  std::vector reports{report_on(is_chosen ? std::string_view(request.backend) : "host", request.connection)};
  GPUX_TRY(reports.front().devices);
  if (is_chosen) return reports;
  reports.push_back(report_on("cuda", {}));
  if (!detail::environment("GPUX_SERVER").empty()) reports.push_back(report_on("remote", request.connection));
  return reports;
}

/// The driver that the compilers must suit: that of the last backend which has one.
Version driver_of(const std::vector<BackendReport>& backends) {
  Version driver;
  for (const auto& [name, devices] : backends) {
    if (devices && !devices->empty() && devices->front().driver_version != Version{}) {
      driver = devices->front().driver_version;
    }
  }
  return driver;
}

}  // namespace

Status info(const InfoRequest& request, std::ostream& out) {
  GPUX_TRY(const std::vector<BackendReport> backends, report_on_backends(request));
  const std::vector libraries = find_libraries(driver_of(backends));

  if (request.as_json) {
    out << json_object({{"version", json_string(GPUX_VERSION)},
                        {"backends", to_json(backends)},
                        {"libraries", to_json(libraries)}})
        << '\n';
    return {};
  }
  out << "gpux " GPUX_VERSION "\n";
  for (const BackendReport& backend : backends) print(out, backend);
  for (const LibraryReport& library : libraries) print(out, library);
  return {};
}

}  // namespace gpux::command
