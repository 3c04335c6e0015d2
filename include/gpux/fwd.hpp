// Declares the backends and the public templates, and picks the default backend.
#pragma once

#include <cstddef>

#include <gpux/version.hpp>

namespace gpux {

// The tags enter the name of any function that returns a gpux type, so files that disagree on the default backend
// fail to link instead of misreading one another's objects.
struct [[gnu::abi_tag("host")]] Host;
struct [[gnu::abi_tag("cuda")]] Cuda;
struct [[gnu::abi_tag("remote")]] Remote;

#if defined(GPUX_BACKEND_CUDA)
using DefaultBackend = Cuda;
#elif defined(GPUX_BACKEND_REMOTE)
using DefaultBackend = Remote;
#else
using DefaultBackend = Host;
#endif

template <class B = DefaultBackend>
class Platform;
template <class B = DefaultBackend>
class Device;
template <class B = DefaultBackend>
class Stream;
template <class B = DefaultBackend>
class Event;
template <class B = DefaultBackend>
class Scope;
template <class B = DefaultBackend>
class Graph;
template <class B = DefaultBackend>
class RunnableGraph;
template <class B = DefaultBackend>
class Program;
template <class B = DefaultBackend>
class Kernel;
template <class Signature, class B = DefaultBackend>
class TypedKernel;
template <class T, class B = DefaultBackend>
class Span;
template <class T, class B = DefaultBackend>
class Buffer;
template <class T, class B = DefaultBackend>
class HostBuffer;
template <class B = DefaultBackend>
class Pool;
template <class B = DefaultBackend>
class DriverPool;
template <class B = DefaultBackend>
class Texture;
template <class B = DefaultBackend>
class Surface;
template <class T, std::size_t Rank, class B = DefaultBackend>
class Tensor;
template <class T, std::size_t Rank, class B = DefaultBackend>
class TensorView;
template <class T, std::size_t Rank, class B = DefaultBackend>
class TexelArray;
template <class T, std::size_t Rank, class B = DefaultBackend>
class TexelView;
template <class B = DefaultBackend>
class Batch;
template <class T, class B = DefaultBackend>
class Future;
template <class T>
class Readback;
template <class B = DefaultBackend>
struct IndirectLaunch;
template <class T, class B = DefaultBackend>
struct GraphAllocation;

}  // namespace gpux
