// Features of the language, each in a kernel that reads `in` and writes `out`.
#include <cstdio>

__device__ unsigned thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

struct Mixed {
  char tag;
  double weight;
  short parts[3];
};

__noinline__ __device__ Mixed blend(Mixed a, Mixed b, bool swap) {
  const Mixed& first = swap ? b : a;
  return {char(a.tag ^ b.tag), a.weight / b.weight, {first.parts[2], short(a.parts[1] - b.parts[0]), b.parts[1]}};
}

extern "C" __global__ void structs(const unsigned* in, unsigned* out) {
  const unsigned t = thread_number();
  const auto make = [](unsigned x) { return Mixed{char(x), x + 0.5, {short(x), short(x >> 7), short(x >> 16)}}; };
  const Mixed mixed = blend(make(in[t]), make(in[t + 1]), t % 3 == 0);
  out[2 * t] = mixed.tag + mixed.parts[0] * 3 + mixed.parts[1] * 5 + mixed.parts[2] * 7;
  out[2 * t + 1] = __double2loint(mixed.weight);
}

__noinline__ __device__ unsigned walk_odd(unsigned depth, unsigned* trail);

__noinline__ __device__ unsigned walk_even(unsigned depth, unsigned* trail) {
  unsigned mine = *trail * 31 + depth;
  return depth == 0 ? mine : walk_odd(depth - 1, &mine) + mine;
}

__noinline__ __device__ unsigned walk_odd(unsigned depth, unsigned* trail) {
  *trail ^= depth << 9;
  return depth < 2 ? *trail : walk_even(depth - 1, trail) * 3 + walk_even(depth - 2, trail);
}

extern "C" __global__ void recursion(const unsigned* in, unsigned* out) {
  unsigned trail = in[thread_number()];
  out[thread_number()] = walk_odd(trail % 8, &trail);
}

struct Shape {
  __device__ virtual unsigned area(unsigned side) const = 0;
};
struct Square : Shape {
  __device__ unsigned area(unsigned side) const override { return side * side; }
};
struct Strip : Shape {
  unsigned width = 7;
  __device__ unsigned area(unsigned side) const override { return side * width; }
};

__device__ unsigned reverse(unsigned x) { return __brev(x); }
__device__ unsigned halve(unsigned x) { return x / 2; }
__device__ unsigned count_ones(unsigned x) { return __popc(x); }
__device__ unsigned (*operations[])(unsigned) = {reverse, halve, count_ones};

extern "C" __global__ void function_pointers(const unsigned* in, unsigned* out) {
  const unsigned x = in[thread_number()];
  const Square square;
  const Strip strip;
  const Shape* volatile shape = x & 8 ? static_cast<const Shape*>(&square) : &strip;
  out[thread_number()] = shape->area(operations[x % 3](x));
}

__noinline__ __device__ unsigned shuffle_on_stack(const unsigned* in, unsigned count) {
  auto* values = static_cast<unsigned*>(alloca(count * sizeof(unsigned)));
#pragma unroll 1
  for (unsigned i = 0; i < count; ++i) values[i] = in[i];
  return values[in[0] % count] - values[in[1] % count];
}

extern "C" __global__ void stack_allocation(const unsigned* in, unsigned* out) {
  const unsigned t = thread_number();
  out[t] = shuffle_on_stack(in + t, 1 + t % 9) + shuffle_on_stack(in, 3);
}

struct Link {
  const Link* next;
  short value;
};
__device__ Link tails[] = {{nullptr, 500}, {nullptr, 9}};
__device__ Link links[] = {{tails + 1, -3}, {nullptr, 4}, {tails, 11}};
__constant__ double weights[4] = {0.1, -2.5e300};
__device__ const char* names[] = {"one", "three"};

extern "C" __global__ void initialisers(const unsigned* in, unsigned* out) {
  const unsigned t = thread_number();
  unsigned sum = names[t % 2][in[t] % 4] + __double2hiint(weights[t % 4]);
  for (const Link* link = links + t % 3; link != nullptr; link = link->next) sum = sum * 5 + link->value;
  out[t] = sum;
}

__noinline__ __device__ unsigned bump(unsigned* place) {
  return ++*place + __isShared(place) * 100 + __isLocal(place) * 1000 + __isGlobal(place) * 10000;
}

extern "C" __global__ void generic_pointers(const unsigned* in, unsigned* out) {
  extern __shared__ unsigned tile[];
  const unsigned t = thread_number();
  unsigned mine = in[t];
  tile[threadIdx.x] = ~mine;
  unsigned* places[] = {&mine, tile + threadIdx.x, out + 2 * t};
  out[2 * t + 1] = bump(places[in[t] % 3]) + mine + tile[threadIdx.x];
}

extern "C" __global__ void heap(const unsigned* in, unsigned* out) {
  __shared__ unsigned* lists[64];
  const unsigned count = 1 + threadIdx.x % 5;
  auto* list = lists[threadIdx.x] = static_cast<unsigned*>(malloc(count * sizeof(unsigned)));
  list[count - 1] = 0;
  list[0] = in[thread_number()];
  __syncthreads();
  unsigned* neighbour = lists[(threadIdx.x + 1) % blockDim.x];
  out[thread_number()] = neighbour[0] + reinterpret_cast<size_t>(neighbour) % 16;
  free(neighbour);
}

extern "C" __global__ void printing(const unsigned* in, unsigned*) {
  const unsigned x = in[thread_number()];
  const double real = (int(x) - 1e9) / 7;
  if (x % 2 == 0)
    printf("%2u: %+d %#x %08o %hd %c|%-6s|%.2s|\n", threadIdx.x, x, x, x % 999, x, 'a' + x % 26, names[x / 2 % 2],
           names[1]);
  printf("%2u: %lld %f %12.3e %g %a 100%%\n", threadIdx.x, -1LL * x * 999, real, real, real, real);
}
