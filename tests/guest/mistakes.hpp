// What must not compile. A comment holds words of the message that its line must get.
#include <string>
#include <vector>

#include <gpux/host.hpp>
#include <gpux/remote.hpp>

using Scale = gpux::TypedKernel<void(float*, int)>;
using Floats = gpux::Span<float>;

gpux::Stream<> stream;
gpux::Kernel<> kernel;
Scale scale;

auto a = stream.launch(scale, {}, Floats());                            // error: another number of arguments
auto b = stream.launch(scale, {}, gpux::Span<int>(), 1);                // error: does not convert to its parameter
auto c = stream.launch(scale, {}, gpux::Span<const float>(), 1);        // error: does not convert to its parameter
auto d = stream.launch(kernel, {}, std::vector<float>());               // error: upload a container
auto e = stream.launch(kernel, {}, gpux::Span<float, gpux::Remote>());  // error: another backend
auto f = gpux::Span<std::string>();                                     // error: only trivially copyable types
auto g = gpux::Platform<gpux::Cuda>();                                  // error: include the backend's header
auto h = stream.copy(gpux::Span<int>(), Floats());                      // error: no matching
auto i = stream.fill(gpux::Span<const float>(), 0);                     // error: no matching
auto j = stream;                                                        // error: deleted
auto k = static_cast<bool>(stream.is_done());                           // error: deleted
auto l = stream.download_async(Floats()).value().view();                // error: deleted
void m() { stream.sync(); }                                             // error: nodiscard
